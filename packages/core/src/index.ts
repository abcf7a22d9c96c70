// The schemas are in `@tarn/core/protocol`, so that a frontend which needs only their types never loads zod.

export { dataFolder } from './config/folders.ts';
export { type Agent, createAgent } from './host/agent.ts';
export { defineTool, type HostTool } from './host/host-tools.ts';
export { describeMissing, isFile, mentionsIn } from './host/mentions.ts';
export { prestart } from './host/thread.ts';
export { whyUnsupported } from './platform/supported.ts';
export * from './views.ts';
