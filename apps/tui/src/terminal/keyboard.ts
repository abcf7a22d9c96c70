import { Transform } from 'node:stream';
import { withPlainerKeys } from './kitty.ts';

const PASTE_START = '\x1b[200~';
const PASTE_END = '\x1b[201~';
/** No key ends so, however long the rest takes to come. */
const UNFINISHED_MARK = /\x1b\[20{0,2}$/;

/** Ink's stdin. It gets the bulk of a paste in one piece, since it would search all of it again for each piece that arrives. */
export function keyboard(): NodeJS.ReadStream {
  let held = '';
  /** The end of what has arrived, which may be the first part of a mark. */
  let tail = '';
  let isPasting = false;
  const gathered = new Transform({
    decodeStrings: false,
    encoding: 'utf8',
    transform(piece: string, _, done) {
      const text = tail + piece;
      tail = text.slice(1 - PASTE_END.length);
      held += piece;

      const wasPasting = isPasting;
      const lastStart = text.lastIndexOf(PASTE_START);
      const lastEnd = text.lastIndexOf(PASTE_END);
      if (lastStart >= 0 || lastEnd >= 0) isPasting = lastStart > lastEnd;
      // The piece that completes the opening mark goes on at once, or Ink would take the mark's first half for a key.
      const waitsForMore = isPasting ? wasPasting : UNFINISHED_MARK.test(text);
      if (waitsForMore) return done();

      const whole = held;
      held = '';
      done(null, withPlainerKeys(whole));
    },
  });
  // `Terminal` sets the modes.
  const terminal = { isTTY: true, setRawMode() {}, ref() {}, unref() {} };
  return Object.assign(process.stdin.setEncoding('utf8').pipe(gathered), terminal) as unknown as NodeJS.ReadStream;
}
