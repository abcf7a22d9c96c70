import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import type { Redact } from '../policy/redact.ts';

/** Follows links, also where the path's end does not exist yet. */
function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    const parent = realPath(dirname(path));
    const dangling = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
    return dangling ? realPath(resolve(parent, readlinkSync(path))) : join(parent, basename(path));
  }
}

/** The folder in which the agent works, and what it knows of the files there. */
export class Workspace {
  readonly root: string;
  readonly redact: Redact;
  /** For each real path, the content that the agent last read or wrote, and how many lines from the top it knows. */
  readonly seen = new Map<string, { digest: string; lines: number }>();
  readonly home: string;

  constructor(root: string, home: string, redact: Redact) {
    this.root = root;
    this.home = home;
    this.redact = redact;
  }

  resolve(path: string): string {
    return realPath(
      resolve(
        this.root,
        path.replace(/^~(?=\/|$)/, () => this.home),
      ),
    );
  }

  /** A resolved path as people and the model should see it. */
  display(resolved: string): string {
    const inside = relative(this.root, resolved);
    return inside === '..' || inside.startsWith('../') ? resolved : inside || '.';
  }

  contains(path: string): boolean {
    return !isAbsolute(this.display(this.resolve(path)));
  }
}
