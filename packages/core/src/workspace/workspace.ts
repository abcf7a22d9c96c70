import { relative, resolve } from 'node:path';
import { isUnder, realPath } from '../base/paths.ts';
import type { Redact } from '../base/redact.ts';

/** The folder in which the agent works, and what it knows of the files there. */
export class Workspace {
  readonly root: string;
  /** The folder that this is a copy of, or else the root. */
  origin: string;
  readonly redact: Redact;
  /** For each real path, the content that the agent last read or wrote, and how many lines from the top it knows. */
  readonly seen = new Map<string, { digest: string; lines: number }>();
  readonly home: string;
  /** Turns a path as sandboxed commands see it into the true one. */
  redirect = (path: string) => path;
  /** Whether a search must pass over this resolved path. */
  conceals = (_path: string) => false;
  /** Edits are worked out, and not saved. */
  rehearsal = false;

  constructor(root: string, home: string, redact: Redact) {
    this.root = root;
    this.origin = root;
    this.home = home;
    this.redact = redact;
  }

  /** Without following links. */
  absolute(path: string, from = this.root): string {
    return this.redirect(
      resolve(
        from,
        path.replace(/^~(?=\/|$)/, () => this.home),
      ),
    );
  }

  resolve(path: string): string {
    return realPath(this.absolute(path));
  }

  /** A resolved path as people and the model should see it. */
  display(resolved: string): string {
    const inside = relative(this.root, resolved);
    return inside === '..' || inside.startsWith('../') ? resolved : inside || '.';
  }

  /** Whether this is a whole home folder or disk, and no project. */
  get isVast(): boolean {
    return isUnder(this.home, this.root);
  }
}
