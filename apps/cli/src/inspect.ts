import { type AgentOptions, spelledOut } from '@tarn/core';
import { describeConfig, describeTools, diagnose, mcpLogins, untrustedFiles } from '@tarn/core/inspect';
import { EXIT_CODES } from './exit-codes.ts';
import { print, say } from './streams.ts';
import { printTable } from './table.ts';

export async function showConfig(options: AgentOptions): Promise<void> {
  const { settings, warnings } = await describeConfig(options);
  const shown = (value: unknown) => (typeof value === 'string' ? value : (JSON.stringify(value) ?? '-'));
  const local = (source: string) => source.replace(`${process.cwd()}/`, '');
  printTable([
    ['SETTING', 'VALUE', 'SOURCE'],
    ...settings.map(({ name, value, source, note }) => [
      name,
      shown(value),
      local(source) + (note ? ` (${note})` : ''),
    ]),
  ]);
  for (const warning of warnings) say(`\n${warning}`);
}

export function showTools(): void {
  const rows = describeTools().map(({ name, profiles, description }) => [
    name,
    profiles.join(', '),
    description.split(/(?<=\.)\s/)[0] ?? '',
  ]);
  printTable([['TOOL', 'PROFILES', 'PURPOSE'], ...rows]);
}

export async function doctor(options: AgentOptions): Promise<number> {
  const checks = await diagnose(options);
  printTable(checks.map(({ state, name, detail }) => [state, name, detail]));
  return checks.some(({ state }) => state === 'fail') ? EXIT_CODES.failed : EXIT_CODES.done;
}

export async function trust(options: AgentOptions): Promise<void> {
  const files = await untrustedFiles(options);
  if (!files.length) print('Nothing here needs trust.');
  for (const { file, demands, trust } of files) {
    trust();
    print(`Trusted ${file}, until it changes.`);
    for (const demand of demands) print(`  It ${spelledOut(demand)}.`);
  }
}

export async function mcpLogin(options: AgentOptions, name: string): Promise<void> {
  const { logIn } = await mcpLogins();
  await logIn(options, name, (url) => print(`Open this address in your browser:\n${url}`));
  print(`Logged in to ${name}.`);
}

export async function mcpLogout(options: AgentOptions, name: string): Promise<void> {
  const { logOut } = await mcpLogins();
  print((await logOut(options, name)) ? `Logged out of ${name}.` : `You were not logged in to ${name}.`);
}
