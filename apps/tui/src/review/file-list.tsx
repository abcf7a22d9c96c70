import type { FileChange } from '@tarn/core';
import { drawComponent } from '../components/draw.tsx';
import { touch, Viewport } from '../transcript/viewport.ts';
import { clampIndex } from '../views/page.ts';
import { FileRow, FileTitle, type Marks } from './parts.tsx';

interface Surroundings {
  marksOf(file: FileChange): Marks;
  /** Another file has been chosen. */
  onChoose(): void;
  /** A file's row has come into sight. */
  onShow?(index: number): void;
}

/** The changed files, one of which is chosen. */
export class FileList {
  readonly files: FileChange[];
  readonly viewport: Viewport;
  index: number;
  readonly #around: Surroundings;

  constructor(files: FileChange[], around: Surroundings, index = 0) {
    this.files = files;
    this.#around = around;
    this.index = clampIndex(index, files);
    const items = files.map((_, at) => ({ draw: (width: number) => this.#row(at, width) }));
    this.viewport = new Viewport(items, { item: Math.max(0, this.index - 2), row: 0 });
  }

  get chosen(): FileChange | undefined {
    return this.files[this.index];
  }

  /** Also chooses the nearest file, if there is none at this index. */
  click(index: number): void {
    const before = this.index;
    this.index = clampIndex(index, this.files);
    if (this.index === before) return;
    this.redraw(before);
    this.redraw(this.index);
    this.viewport.reveal(this.index);
    this.#around.onChoose();
  }

  redraw(index = this.index): void {
    touch(this.viewport.items[index]);
  }

  title(within = '') {
    const { diff: _, ...file } = this.chosen as FileChange;
    const place = `file ${this.index + 1} of ${this.files.length}`;
    return <FileTitle file={file} place={within ? `${within} · ${place}` : place} />;
  }

  #row(index: number, width: number) {
    const file = this.files[index] as FileChange;
    this.#around.onShow?.(index);
    const marks = this.#around.marksOf(file);
    return drawComponent(<FileRow file={file} chosen={index === this.index} width={width} {...marks} />, width);
  }
}
