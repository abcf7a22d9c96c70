import { chmodSync, existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { applyEdits, modify } from 'jsonc-parser';
import { lock } from 'proper-lockfile';
import { readText } from '../base/read-text.ts';
import { saveFile } from '../base/save-file.ts';
import { parseDocument } from './json.ts';

export type Edit = [location: (string | number)[], value: unknown];

/**
 * Changes some keys of a private JSON file, and nothing else in it. `edits` sees the current content; other processes
 * wait meanwhile. A file that does not parse is left alone.
 */
export async function editJsonFile(file: string, edits: (current: unknown) => Edit[]): Promise<void> {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  if (!existsSync(file)) writeFileSync(file, '', { flag: 'a', mode: 0o600 });
  const path = realpathSync(file);
  const unlock = await lock(path, {
    stale: 5000,
    retries: { retries: 200, factor: 1, minTimeout: 30, randomize: true },
  });
  try {
    let text = readText(path);
    const formattingOptions = { insertSpaces: !/^\t/m.test(text), tabSize: /^ +(?=")/m.exec(text)?.[0].length ?? 2 };
    for (const [location, value] of edits(parseDocument(text, path).value)) {
      text = applyEdits(text, modify(text, location, value, { formattingOptions }));
    }
    chmodSync(path, 0o600);
    saveFile(path, Buffer.from(text.endsWith('\n') ? text : `${text}\n`));
  } finally {
    await unlock();
  }
}

export function saveRules(file: string, project: string, rules: string[]): Promise<void> {
  const location = ['projects', project, 'allow'];
  return editJsonFile(file, (current) => {
    const known: unknown = location.reduce((value, key) => Object(value)[key], current);
    return rules.flatMap((rule): Edit[] =>
      Array.isArray(known) && known.includes(rule) ? [] : [[[...location, -1], rule]],
    );
  });
}
