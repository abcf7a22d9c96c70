import type { Token } from 'marked';
import { lex, spacedPartsOf } from '../text/markdown.ts';
import type { Item } from './viewport.ts';

/** How many of the tokens of a growing text can no longer change, and the length of their source. */
function finishedAmong(tokens: Token[], source: string): { count: number; length: number } {
  // A block is finished by a blank line and a whole line of the next: half a line may yet turn out to be a list's item.
  const endOfWholeLines = source.lastIndexOf('\n');
  let finished = { count: 0, length: 0 };
  let offset = 0;
  for (const [index, { type, raw }] of tokens.entries()) {
    // The parser rewrites a few odd blocks, after which its offsets are of no use.
    if (!source.startsWith(raw.slice(0, 200), offset)) break;
    const followsBlankLine = type !== 'space' && source.endsWith('\n\n', offset);
    if (followsBlankLine && offset < endOfWholeLines) finished = { count: index, length: offset };
    offset += raw.length;
  }
  return finished;
}

/** Markdown that arrives in pieces. Finished blocks are parsed once; only the last is parsed again. */
export class Prose {
  readonly #finished: Item[] = [];
  /** The items of the unfinished blocks, by their place and content, so that an unchanged one is not drawn again. */
  #open = new Map<string, Item>();
  /** The source of the unfinished blocks. */
  #tail = '';
  stale = false;

  add(text: string): void {
    this.#tail += text.replaceAll('\r', '');
    this.stale = true;
  }

  items(): Item[] {
    this.stale = false;
    const tokens = lex(this.#tail);
    const finished = finishedAmong(tokens, this.#tail);
    for (const token of tokens.slice(0, finished.count)) {
      for (const [, item] of this.#itemsOf(token, 0)) this.#finished.push(item);
    }
    this.#tail = this.#tail.slice(finished.length);
    this.#open = new Map(tokens.slice(finished.count).flatMap((token, place) => this.#itemsOf(token, place)));
    return [...this.#finished, ...this.#open.values()];
  }

  #itemsOf(token: Token, place: number): [id: string, item: Item][] {
    return spacedPartsOf(token).map(({ key, draw }, index) => {
      const id = `${place} ${index} ${key}`;
      return [id, this.#open.get(id) ?? { text: key, draw }];
    });
  }
}
