// What the user has let commands read, by a rule or an answer.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isUnder, realPath } from '../../base/paths.ts';
import { CREDENTIALS } from '../../workspace/secrets/names.ts';
import { existing, isFolder } from './existing.ts';
import type { Ground } from './ground.ts';
import type { Inside } from './inside.ts';
import { Surveyor } from './survey.ts';
import { entriesOf } from './toolchains.ts';

export interface Opened {
  shown: string[];
  /** Opening a folder does not open the secrets in it. */
  hidden: string[];
}

/** A job can have put a link in the place of a path since the user allowed it, and the store shows the layers unguarded. */
export const canBeOpened = (path: string, { store }: Ground): boolean =>
  existsSync(path) && realPath(path) === path && !isUnder(path, store);

export function open(path: string, ground: Ground, inside: Inside): Opened {
  if (!isFolder(path)) return { shown: [path], hidden: [] };
  const { workspace } = ground;
  const { home } = workspace;
  const found = new Surveyor(ground, [path], 'nearby').survey();
  const credentials = CREDENTIALS.map((name) => join(home, name)).filter(
    (each) => each !== path && isUnder(each, path),
  );
  const hidden = existing([...inside.secretsAmong(found), ...found.unreadable, ...credentials]);
  return {
    // The home itself stays the commands' own, so that tools can still write there.
    shown:
      path === home
        ? entriesOf(home)
            .map((name) => join(home, name))
            .filter((entry) => canBeOpened(entry, ground))
        : [path],
    // The workspace has a survey of its own, which is kept up to date.
    hidden: hidden.filter((each) => !workspace.holds(each)),
  };
}
