import { relative, resolve } from 'node:path';
import { isUnder, isUnderAny, realPath } from '../base/paths.ts';
import type { Redact } from '../base/redact.ts';
import { spelledAsOnDisk } from './spelling.ts';

interface WorkspaceOptions {
  root: string;
  /** More folders to work in. */
  added?: readonly string[];
  home: string;
  redact: Redact;
  /** The folder that `root` is a copy of. */
  origin?: string;
  /** Turns a path as sandboxed commands see it into the true one. */
  truePath?(path: string): string;
}

/** The folder in which the agent works, and the meaning of the paths that it gives. */
export class Workspace {
  readonly root: string;
  /** The folder that this is a copy of, or else the root. */
  readonly origin: string;
  /** The folders that the user has added. One of them may hold the root. */
  readonly added: readonly string[];
  /** The root, and then the added folders. */
  readonly folders: readonly string[];
  readonly home: string;
  readonly redact: Redact;
  readonly #truePath: (path: string) => string;

  constructor({ root, added = [], home, redact, origin = root, truePath = (path) => path }: WorkspaceOptions) {
    this.root = root;
    this.origin = origin;
    this.added = added;
    this.folders = [root, ...added];
    this.home = home;
    this.redact = redact;
    this.#truePath = truePath;
  }

  /** Without following links. */
  absolute(path: string, from = this.root): string {
    const expanded = path.replace(/^~(?=\/|$)/, () => this.home);
    return spelledAsOnDisk(this.#truePath(resolve(from, expanded)));
  }

  resolve(path: string): string {
    return realPath(this.absolute(path));
  }

  /** A resolved path as people and the model should see it. */
  display(resolved: string): string {
    const inside = relative(this.root, resolved);
    return inside === '..' || inside.startsWith('../') ? resolved : inside || '.';
  }

  /** Whether a resolved path lies in the root or in an added folder. */
  holds(resolved: string): boolean {
    return isUnderAny(resolved, this.folders);
  }

  /** Whether this is a whole home folder or disk, and no project. */
  get isHomeOrRoot(): boolean {
    return isUnder(this.home, this.root);
  }
}
