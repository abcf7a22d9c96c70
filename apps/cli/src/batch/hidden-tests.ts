// A task's test_patch. It is applied to the files as they were before the agent began, so nothing that the agent does to
// them can keep it from applying.

import { cpSync, lstatSync, mkdirSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { messageOf } from '@tarn/core';
import { git } from './git.ts';

export interface HiddenTests {
  /** Applies the patch in a folder of its own, and says what to lay over the checkout. Until then it is on no disk. */
  reveal(): Promise<{ folder: string; paths: string[] }>;
}

/** Each record of `git apply --numstat -z` is two counts and a path, with tabs between them. */
const pathsIn = (numstat: string) =>
  numstat
    .split('\0')
    .filter(Boolean)
    .map((record) => record.split('\t').slice(2).join('\t'));

/** Keeps in `folder` the checkout's files that the patch touches. Throws if the patch does not apply to them. */
export async function prepareHiddenTests(patch: string, checkout: string, folder: string): Promise<HiddenTests> {
  mkdirSync(folder, { recursive: true });
  const input = patch.endsWith('\n') ? patch : `${patch}\n`;
  const apply = (...flags: string[]) =>
    git(folder, ['apply', '--whitespace=nowarn', ...flags], { input, ignoreParents: true });

  try {
    // Git lists a renamed file by its new name, and so in reverse by its old one.
    const listed = [await apply('--numstat', '-z'), await apply('--numstat', '-z', '--reverse')];
    const paths = [...new Set(listed.flatMap(pathsIn))];
    for (const path of paths) {
      if (isAbsolute(path) || path.split('/').includes('..')) throw new Error(`${path} is outside the checkout`);
      const original = join(checkout, path);
      if (lstatSync(original, { throwIfNoEntry: false }))
        cpSync(original, join(folder, path), { verbatimSymlinks: true });
    }
    await apply('--check');
    return {
      async reveal() {
        await apply();
        return { folder, paths };
      },
    };
  } catch (error) {
    throw new Error(`The test_patch does not apply: ${messageOf(error)}`);
  }
}
