import { Transform } from 'node:stream';
import { withPlainerKeys } from './kitty.ts';

const [START, END] = ['\x1b[200~', '\x1b[201~'];
/** No key ends so, however long the rest takes to come. */
const UNFINISHED = /\x1b\[20{0,2}$/;

/** Ink's stdin. It gets the bulk of a paste in one piece, since it would search all of it again for each piece that arrives. */
export function keyboard(): NodeJS.ReadStream {
  let [held, tail, pasting] = ['', '', false];
  const gathered = new Transform({
    decodeStrings: false,
    encoding: 'utf8',
    transform(piece: string, _, done) {
      const text = tail + piece;
      const [start, end] = [text.lastIndexOf(START), text.lastIndexOf(END)];
      // The piece that completes the opening mark goes on at once, or Ink would take the mark's first half for a key.
      const opened = pasting;
      if (start !== end) pasting = start > end;
      tail = text.slice(1 - END.length);
      held += piece;
      if (pasting ? opened : UNFINISHED.test(text)) return done();
      const whole = held;
      held = '';
      done(null, withPlainerKeys(whole));
    },
  });
  // `Terminal` sets the modes.
  const terminal = { isTTY: true, setRawMode() {}, ref() {}, unref() {} };
  return Object.assign(process.stdin.setEncoding('utf8').pipe(gathered), terminal) as unknown as NodeJS.ReadStream;
}
