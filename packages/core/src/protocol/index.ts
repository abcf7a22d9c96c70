export type * from './answers.ts';
export * from './attempt.ts';
export type * from './channel.ts';
export * from './commands.ts';
export * from './content.ts';
export * from './events.ts';
export { SESSION_ID } from './names.ts';
export * from './options.ts';
