import { type AgentOptions, createAgent, describeUndo, oneLine } from '@tarn/core';
import { listSessions } from '@tarn/core/sessions';
import { EXIT_CODES } from './exit-codes.ts';
import { askLine, hasTerminal } from './question.ts';
import { print, say } from './streams.ts';
import { printTable } from './table.ts';

export function sessions(options: AgentOptions, words: string[], all = false): void {
  const found = listSessions(options, all).filter(({ title }) =>
    words.every((word) => title.toLowerCase().includes(word.toLowerCase())),
  );
  if (!found.length)
    return say(
      `There are no ${words.length ? 'such ' : ''}sessions${all ? '' : ' in this folder; --all lists the others'}.`,
    );
  const rows = found.map(({ sessionId, time, cwd, title }) => [
    sessionId,
    new Date(time).toLocaleString('sv').slice(0, 16),
    ...(all ? [cwd] : []),
    oneLine(title, 80),
  ]);
  printTable([['ID', 'LAST USED', ...(all ? ['FOLDER'] : []), 'TITLE'], ...rows]);
}

export async function undo(
  options: AgentOptions,
  { redo, force, dryRun }: { redo?: true; force?: true | string[]; dryRun?: true },
): Promise<number> {
  // With a script in place of a model, it needs no key.
  const agent = await createAgent({ ...options, script: [], skipUntrusted: true });
  try {
    const command = { type: 'undo', redo, force } as const;
    const asks = process.stdin.isTTY && hasTerminal();
    if (dryRun || asks) print(describeUndo(await agent.send({ ...command, preview: true }), redo, true).join('\n'));
    if (dryRun) return EXIT_CODES.done;
    if (asks && !/^y(es)?$/i.test(await askLine('Go ahead? (y or n) '))) return EXIT_CODES.failed;
    const report = await agent.send(command);
    print(describeUndo(report, redo).join('\n'));
    if (report.conflicts.length && !redo)
      say(`To overwrite those too: ${report.restored.length ? 'tarn undo --redo && ' : ''}tarn undo --force [PATH...]`);
    return report.conflicts.length || report.lost.length ? EXIT_CODES.failed : EXIT_CODES.done;
  } finally {
    await agent.close();
  }
}
