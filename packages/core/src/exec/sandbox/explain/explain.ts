// Tells the model what the sandbox had to do with a command's result. It goes by what is true of the paths and variables
// that the command and its output name, since every program words its errors in its own way.
import { existsSync } from 'node:fs';
import { privatePath, viewOf } from '../plan.ts';
import { holdsCommandsOwn } from '../private-files.ts';
import { aboutHiddenPath, aboutSettings, aboutSigning, aboutStandIns, aboutVariables } from './hidden.ts';
import { firstRemark, matchesOfPatterns, mentionsIn } from './mentions.ts';
import type { Run } from './run.ts';
import { aboutPrivateWrites, aboutRefusedWrites } from './writes.ts';

const MOST_REMARKS = 3;

export function explain(run: Run): string | undefined {
  const { command, failed, onlyReads, cwd, workspace } = run;
  // What a file says that has merely been read is no sign of the sandbox.
  const output = onlyReads && !failed ? '' : run.output;
  const mentions = mentionsIn(command, output, cwd, workspace.home);
  // A pattern that matches nothing in the sandbox may be meant for something hidden.
  const withMatches = failed ? [...mentions, ...matchesOfPatterns(mentions)] : mentions;
  const remarks = [
    ...aboutStandIns(run),
    aboutSigning(run) ?? firstRemark(withMatches, (mention) => aboutHiddenPath(run, mention)),
    ...(onlyReads ? [] : [aboutRefusedWrites(run, mentions), aboutPrivateWrites(run, mentions)]),
    aboutVariables(run),
    ...aboutSettings(run),
  ];
  return [...new Set(remarks.filter(Boolean))].slice(0, MOST_REMARKS).join('\n') || undefined;
}

/** For a command outside the sandbox, which does not see what commands inside have written to their own /tmp or home. */
export function explainUnconfined(
  run: Pick<Run, 'command' | 'output' | 'cwd' | 'workspace' | 'views'>,
): string | undefined {
  const { command, output, cwd, workspace, views } = run;
  return firstRemark(mentionsIn(command, output, cwd, workspace.home), ({ path }) => {
    const view = viewOf(views, path);
    if (!holdsCommandsOwn(view, path) || existsSync(path)) return undefined;
    return `${path} exists only inside the sandbox. Outside it, the same file is ${privatePath(view, path)}.`;
  });
}
