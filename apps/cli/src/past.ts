import { type AgentOptions, createAgent, describeUndo, oneLine, type UndoReport } from '@tarn/core';
import { hasSession, listSessions } from '@tarn/core/sessions';
import { EXIT_CODES } from './exit-codes.ts';
import { askLine, hasTerminal } from './question.ts';
import { print, say } from './streams.ts';
import { printTable } from './table.ts';

/** In local time. Swedish dates are written year first, as in 2025-01-31 23:59. */
const dayAndMinute = (time: number) => new Date(time).toLocaleString('sv').slice(0, 16);

export function sessions(options: AgentOptions, words: string[], all = false): void {
  const found = listSessions(options, all).filter(({ title }) =>
    words.every((word) => title.toLowerCase().includes(word.toLowerCase())),
  );
  if (!found.length) {
    const none = words.length ? 'There are no such sessions' : 'There are no sessions';
    return say(all ? `${none}.` : `${none} in this folder; --all lists the others.`);
  }
  const rows = found.map(({ sessionId, time, cwd, title }) => [
    sessionId,
    dayAndMinute(time),
    ...(all ? [cwd] : []),
    oneLine(title, 80),
  ]);
  printTable([['ID', 'LAST USED', ...(all ? ['FOLDER'] : []), 'TITLE'], ...rows]);
}

interface UndoFlags {
  redo?: true;
  force?: true | string[];
  dryRun?: true;
}

/** The first word is a session's id if there is a session of that name, in any folder. */
function sessionAndPaths(options: AgentOptions, words: string[]): { resume: string | true; paths: string[] } {
  const [first, ...rest] = words;
  if (first && hasSession(options, first)) return { resume: first, paths: rest };
  return { resume: typeof options.resume === 'string' ? options.resume : true, paths: words };
}

export async function undo(
  options: AgentOptions,
  words: string[],
  { redo, force, dryRun }: UndoFlags,
): Promise<number> {
  const { resume, paths } = sessionAndPaths(options, words);
  // With a script in place of a model, it needs no key.
  const agent = await createAgent({ ...options, resume, script: [], skipUntrusted: true });
  for (const warning of agent.info.warnings) say(warning);
  try {
    const command = { type: 'undo', redo, force, paths } as const;
    const asks = process.stdin.isTTY && hasTerminal();
    if (dryRun || asks) print(describeUndo(await agent.send({ ...command, preview: true }), redo, true).join('\n'));
    if (dryRun) return EXIT_CODES.done;
    if (asks && !/^y(es)?$/i.test(await askLine('Go ahead? (y or n) '))) return EXIT_CODES.failed;
    const report = await agent.send(command);
    print(describeUndo(report, redo).join('\n'));
    if (report.conflicts.length) say(`To overwrite those too: ${howToForce(report, redo)}`);
    return report.conflicts.length || report.lost.length ? EXIT_CODES.failed : EXIT_CODES.done;
  } finally {
    await agent.close();
  }
}

/** What has been done in part must first be put back, or forcing would reach the turn before. */
function howToForce({ restored, git }: UndoReport, redo: boolean | undefined): string {
  const [same, opposite] = redo ? ['tarn undo --redo', 'tarn undo'] : ['tarn undo', 'tarn undo --redo'];
  const forced = `${same} --force [PATH...]`;
  return restored.length || git.length ? `${opposite} && ${forced}` : forced;
}
