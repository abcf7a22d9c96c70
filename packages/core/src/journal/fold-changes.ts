import type { EventOf, FileCounts } from '../protocol/index.ts';
import type { Timeline } from './timeline.ts';

/** A session's net changes, as its checkpoints state them. */
export class ChangedFiles {
  readonly byPath = new Map<string, FileCounts>();
  count = 0;

  /** `timeline` has the checkpoint already. */
  apply({ by, session, reverses, files }: EventOf<'checkpoint'>, timeline: Timeline): void {
    if (reverses) this.byPath.clear();
    if (session) {
      for (const path of session.unlisted ?? []) this.byPath.delete(path);
      for (const file of session.files) this.byPath.set(file.path, file);
      this.count = session.count;
    } else if (reverses) {
      for (const checkpoint of timeline.standing) if (checkpoint.by === 'agent') this.#addUp(checkpoint.files);
      this.count = this.byPath.size;
    } else if (by === 'agent' && files.length) {
      this.#addUp(files);
      this.count = this.byPath.size;
    }
  }

  /** Format 1 has only the counts of each step. */
  #addUp(files: FileCounts[]): void {
    for (const file of files) {
      const { added = 0, removed = 0 } = this.byPath.get(file.path) ?? {};
      this.byPath.set(file.path, { ...file, added: added + file.added, removed: removed + file.removed });
    }
  }
}
