// The build also gives this to Ink's dependencies as `Intl.Segmenter`. A real one takes 8 ms to make, and most text needs none.

/** Text in which each code unit is a grapheme. */
const SIMPLE =
  /^[\t\n\x1b -~\xa0-\u02af\u0391-\u0482\u2010-\u2027\u2190-\u2193\u2500-\u259f●✗›■\u2800-\u28ff\u3000-\u3029\u3041-\u3096\u30a1-\u30ff\u4e00-\u9fff\uac00-\ud7a3\uff01-\uff60]*$/;

type Segment = Pick<Intl.SegmentData, 'segment' | 'index'>;

export class Segmenter {
  readonly #options: Intl.SegmenterOptions;
  #real: Intl.Segmenter | undefined;

  constructor(_locales?: unknown, options?: Intl.SegmenterOptions) {
    this.#options = { granularity: 'grapheme', ...options };
  }

  segment(text: string): Iterable<Segment> & { containing(index: number): Segment | undefined } {
    if (this.#options.granularity === 'grapheme' && SIMPLE.test(text)) {
      const units = text.split('').map((segment, index) => ({ segment, index }));
      return Object.assign(units, { containing: (index: number) => units[index] });
    }
    this.#real ??= new globalThis.Intl.Segmenter(undefined, this.#options);
    return this.#real.segment(text);
  }
}
