import type { Token } from 'marked';
import { lex, partsOf } from '../text/markdown.ts';
import { BLANK } from '../text/rows.ts';
import type { Item } from './viewport.ts';

/** Markdown that arrives in pieces. Finished blocks are parsed once; only the last is parsed again. */
export class Prose {
  readonly #finished: Item[] = [];
  #open = new Map<string, Item>();
  #tail = '';
  stale = false;

  add(text: string): void {
    this.#tail += text.replaceAll('\r', '');
    this.stale = true;
  }

  items(): Item[] {
    this.stale = false;
    const tokens = lex(this.#tail);
    // A block is finished by a blank line and a whole line of the next: half a line may yet turn out to be a list's item.
    const complete = this.#tail.lastIndexOf('\n');
    let [offset, used, finished] = [0, 0, 0];
    for (const [index, { type, raw }] of tokens.entries()) {
      // The parser rewrites a few odd blocks, after which its offsets are of no use.
      if (!this.#tail.startsWith(raw.slice(0, 200), offset)) break;
      if (type !== 'space' && offset < complete && this.#tail.endsWith('\n\n', offset))
        [used, finished] = [offset, index];
      offset += raw.length;
    }
    for (const token of tokens.splice(0, finished))
      for (const [, item] of this.#itemsOf(token)) this.#finished.push(item);
    this.#tail = this.#tail.slice(used);
    this.#open = new Map(tokens.flatMap((token, at) => this.#itemsOf(token, at)));
    return [...this.#finished, ...this.#open.values()];
  }

  #itemsOf(token: Token, at = 0): [string, Item][] {
    return partsOf(token).map(({ key, draw }, index) => {
      const id = `${at} ${index} ${key}`;
      return [id, this.#open.get(id) ?? { text: key, draw: (width) => [...(index ? [] : [BLANK]), ...draw(width)] }];
    });
  }
}
