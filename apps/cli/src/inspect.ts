import type { AgentOptions } from '@tarn/core';
import { describeConfig, describeTools, diagnose } from '@tarn/core/inspect';
import { EXIT_CODES } from './exit-codes.ts';
import { print, say } from './streams.ts';

function printTable(rows: string[][]): void {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? [];
  for (const row of rows) {
    const lead = row
      .slice(0, -1)
      .map((cell, column) => cell.padEnd((widths[column] ?? 0) + 2))
      .join('');
    print(`${lead}${row.at(-1)?.replaceAll('\n', `\n${' '.repeat(lead.length)}`)}`.trimEnd());
  }
}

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
