import { dirname, relative } from 'node:path';
import { type Change, fingerprint, isUnkept, type Version } from '../version.ts';
import { readNote, writeNote } from './notes.ts';
import { placeOf } from './refs.ts';
import type { Store } from './store.ts';

/** Notes in the store what the project's newest turn needs for its undo and redo, which pruning then spares. */
export class NewestTurn {
  readonly #store: Store;
  readonly #root: string;
  #turn = '';
  #paths = new Set<string>();
  /** For each path, what the turn last left there. Undo goes straight past such a version, and so does not need it. */
  readonly #written = new Map<string, string>();

  constructor(store: Store, root: string) {
    this.#store = store;
    this.#root = root;
  }

  /** Another session of the project can replace the note, so this one's own pruning asks here too. */
  get paths(): ReadonlySet<string> {
    return this.#paths;
  }

  /** For a step of the turn with this name. A new name lets go of the turn before. */
  holdStep(turn: string, refs: string[], changes: Change[]): void {
    if (turn !== this.#turn) {
      const note = readNote(this.#store.folder, 'held');
      this.#turn = turn;
      this.#paths = new Set(note?.turn === turn ? note.paths : []);
      this.#written.clear();
    }
    const needed = changes.filter(({ path, before }) => this.#written.get(path) !== fingerprint(before));
    for (const { path, after } of changes) this.#written.set(path, fingerprint(after));
    this.#add(refs, needed);
  }

  /** What an undo or a redo overwrites is held along with the newest turn, whichever that is. */
  holdReversal(ref: string, changes: Change[]): void {
    const note = readNote(this.#store.folder, 'held');
    this.#turn = note?.turn ?? '';
    this.#paths = new Set(note?.paths);
    this.#add([ref], changes);
  }

  #add(refs: string[], changes: Change[]): void {
    const sizeBefore = this.#paths.size;
    for (const ref of refs) this.#paths.add(placeOf(ref).pack);
    for (const { before } of changes) for (const path of this.#pathsOf(before)) this.#paths.add(path);
    if (this.#paths.size === sizeBefore) return;
    writeNote(this.#store.folder, 'held', { root: this.#root, turn: this.#turn, paths: [...this.#paths] });
  }

  #pathsOf(version: Version | undefined): string[] {
    if (isUnkept(version)) return [relative(this.#store.folder, dirname(this.#store.asidePath(version.id)))];
    return version?.type === 'file' ? [placeOf(version.ref).pack] : [];
  }
}
