import { absolutePath, childPath, namesIn, statOf } from './paths.ts';
import { idOf, isMadeByTools, type Unkept } from './version.ts';

/**
 * Follows what is too large to keep when it is moved into a regenerated folder. Walks do not enter those, so it would
 * otherwise stop being read-only, and go with the next clean build.
 */
export class Strays {
  readonly #root: string;
  /** For the id of all that was guarded at the last look, its path. */
  #guarded = new Map<string, string>();

  constructor(root: string) {
    this.#root = root;
  }

  /** Gives their paths. `unkept` is all that the tree does not keep, and `precious` is the part that must be guarded. */
  find(unkept: [string, Unkept][], precious: [string, Unkept][]): string[] {
    const inTree = new Set(unkept.map(([, { id }]) => id));
    const missing = [...this.#guarded].filter(([id]) => !inTree.has(id));
    const strays = new Map(missing.filter(([id, path]) => this.#isAt(id, path)));
    const sought = new Set(missing.flatMap(([id]) => (strays.has(id) ? [] : id)));
    const regenerated = unkept.flatMap(([path, version]) => (isMadeByTools(version) ? path : []));
    for (const [id, path] of this.#search(regenerated, sought)) strays.set(id, path);
    this.#guarded = new Map([...precious.map(([path, { id }]) => [id, path] as const), ...strays]);
    return [...strays.values()];
  }

  #isAt(id: string, path: string): boolean {
    const stats = statOf(absolutePath(this.#root, path));
    return stats !== undefined && idOf(stats) === id;
  }

  /** Gives the path for each id that it finds in these folders. */
  #search(folders: string[], ids: Set<string>): Map<string, string> {
    const found = new Map<string, string>();
    const queue = [...folders];
    for (const path of queue) {
      if (found.size === ids.size) break;
      const stats = statOf(absolutePath(this.#root, path));
      if (stats && ids.has(idOf(stats))) found.set(idOf(stats), path);
      else if (stats?.isDirectory()) for (const name of this.#namesIn(path)) queue.push(childPath(path, name));
    }
    return found;
  }

  #namesIn(folder: string): string[] {
    try {
      return namesIn(absolutePath(this.#root, folder));
    } catch {
      return [];
    }
  }
}
