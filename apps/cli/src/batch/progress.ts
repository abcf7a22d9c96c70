import { dollars } from '@tarn/core';
import type { BatchRow } from '@tarn/core/batches';
import { LiveTable } from '../live-table.ts';

const BAR_WIDTH = 30;

function describeRow({ id, model, repeat, status, verified, text, omitted }: BatchRow): string {
  const details = [model, repeat > 1 && `repeat ${repeat}`].filter(Boolean).join(', ');
  const name = details ? `${id} (${details})` : id;
  const ending = status === 'error' ? text : status;
  const verdict = verified ? ', passed' : ', did not pass';
  const caveat = omitted ? `; its patch leaves out ${omitted.join(', ')}` : '';
  return `${name}: ${ending}${verified === null ? '' : verdict}${caveat}`;
}

/** A line on stderr that says how far the batch has come, and what it has spent since this command began. */
export class Progress {
  readonly #table = new LiveTable();
  readonly #total: number;
  #finished: number;
  #usd = 0;

  constructor(finished: number, total: number) {
    this.#finished = finished;
    this.#total = total;
    this.#show('');
  }

  add(row: BatchRow): void {
    this.#finished++;
    this.#usd += row.costUsd ?? 0;
    this.#show(describeRow(row));
  }

  end(): void {
    this.#table.flush();
  }

  #show(latest: string): void {
    const bar = '#'.repeat(Math.round((BAR_WIDTH * this.#finished) / this.#total)).padEnd(BAR_WIDTH, '-');
    const text = `[${bar}] ${this.#finished}/${this.#total} ${dollars(this.#usd)} ${latest}`;
    this.#table.update([{ key: String(this.#finished), text }]);
  }
}
