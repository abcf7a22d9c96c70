import { oneLine } from '../base/wording.ts';
import type { Turn } from './turn.ts';

const FILES_NAMED = 60;

const section = (title: string, lines: string[]) => (lines.length ? [`${title}:\n${lines.join('\n')}`] : []);

/** The facts that a compaction must not lose, and that no summary can be trusted to keep. Empty if there are none. */
export async function restate({ history, context, guard }: Turn): Promise<string> {
  const isPlanOpen = history.plan.some(({ status }) => status !== 'done');
  const plan = isPlanOpen ? history.plan.map(({ status, text }) => `- [${status}] ${text}`) : [];

  const reports = await (await context.shell()).reportJobs();
  const running = reports.filter(({ state }) => state === 'running');
  const jobs = running.map(({ id, command }) => `- job ${id}: ${oneLine(command, 200)}`);

  const changes = await (await guard()).changedFiles();
  const files = changes.slice(0, FILES_NAMED).map(({ path, added, removed }) => `- ${path} (+${added} -${removed})`);
  if (changes.length > FILES_NAMED) files.push(`- and ${changes.length - FILES_NAMED} more`);

  const sections = [
    ...section('Your plan', plan),
    ...section('Jobs that are running', jobs),
    ...section('Files that you have changed in this session', files),
  ];
  return sections.join('\n\n');
}
