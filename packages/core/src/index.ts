// The schemas are in `@tarn/core/protocol`, so that a frontend which needs only their types never loads zod.
export { type Agent, createAgent } from './client/agent.ts';
export { defineTool, type HostTool } from './client/host-tools.ts';
export { prestart } from './client/thread.ts';
export { dataFolder } from './config/folders.ts';
export * from './views.ts';
