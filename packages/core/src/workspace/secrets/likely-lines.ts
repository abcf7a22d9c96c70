// Picks out the lines of files that may hold a secret, so that only those need a close look.
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { addTo } from '../../base/lists.ts';
import type { Workspace } from '../workspace.ts';
import type { TextFile } from './untracked-texts.ts';

const WORDS = String.raw`pass|pwd|(\b|_)(pw|psk)|secret|token|auth|key|login|identified|credential|cookie|sessionid|bearer`;
const CLIENTS = 'curl |mysql|mariadb|mongo|redis-cli';
const HINT = `${WORDS}|${CLIENTS}`;
/** Longer lines are minified code, or data. */
const LONGEST_LINE = 2000;
const MOST_LINES = 500;
const SEARCH = [
  String.raw`--regexp=(?i-u)(${HINT}|://.*@).*[:=>"' ].*(\d|\S{24})|://\S*\d\S*@`,
  `--max-columns=${LONGEST_LINE}`,
  `--max-count=${MOST_LINES}`,
  '--with-filename',
  // A notice about a binary file would come in another form than a match does.
  '--text',
];
const HAS_HINT = new RegExp(`${HINT}|://`, 'i');
/** So much can be read in the time that it takes to start ripgrep. */
const QUICKER_TO_READ = { files: 20, bytes: 2 ** 18 };

type LinesByFile = Map<string, string[]>;

async function byReading(files: TextFile[], signal: AbortSignal): Promise<LinesByFile> {
  const linesByFile: LinesByFile = new Map();
  for (const { path } of files) {
    signal.throwIfAborted();
    // What Tarn cannot read, no command can print.
    const text = await readFile(path, 'utf8').catch(() => '');
    const likely = text.split('\n').filter((line) => line.length <= LONGEST_LINE && HAS_HINT.test(line));
    linesByFile.set(path, likely.slice(0, MOST_LINES));
  }
  return linesByFile;
}

async function bySearching(workspace: Workspace, files: TextFile[], signal: AbortSignal): Promise<LinesByFile> {
  const linesByFile: LinesByFile = new Map();
  const { rg } = await import('../search/rg.ts');
  const targets = files.map(({ path }) => workspace.display(path));
  await rg(workspace, { targets, args: SEARCH, signal }, (file, line) => {
    addTo(linesByFile, resolve(workspace.root, file), line.toString());
    return true;
  });
  return linesByFile;
}

/** It fails only if it is called off. */
export function likelyLines(workspace: Workspace, files: TextFile[], signal: AbortSignal): Promise<LinesByFile> {
  const bytes = files.reduce((sum, { size }) => sum + size, 0);
  if (files.length <= QUICKER_TO_READ.files && bytes <= QUICKER_TO_READ.bytes) return byReading(files, signal);
  return bySearching(workspace, files, signal).catch(() => byReading(files, signal));
}
