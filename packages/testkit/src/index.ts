export * from './certificate.ts';
export * from './failing-test.ts';
export * from './model-server.ts';
export * from './project.ts';
export * from './release.ts';
export * from './script.ts';
export * from './state.ts';
export * from './terminal.ts';
export { USERS, type User } from './user.ts';
