// The user's commands, for a frontend to present. All of this runs in a browser too.

export * from './journal/commands/frontend.ts';
export { restoreSettings } from './journal/commands/restore-settings.ts';
export * from './journal/commands/table.ts';
export { describeFindings } from './journal/describe-findings.ts';
