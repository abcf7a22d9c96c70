export type { Attempt } from './attempt.ts';
export * from './commands.ts';
export * from './content.ts';
export * from './events.ts';
export * from './options.ts';
