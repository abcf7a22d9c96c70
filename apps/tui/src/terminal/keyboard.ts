import { Transform } from 'node:stream';

const [START, END] = ['\x1b[200~', '\x1b[201~'];

/** Ink's stdin. It gets a paste in one piece, since it would search all of it again for each piece that arrives. */
export function keyboard(): NodeJS.ReadStream {
  let [held, tail, pasting] = ['', '', false];
  const gathered = new Transform({
    decodeStrings: false,
    encoding: 'utf8',
    transform(piece: string, _, done) {
      const text = tail + piece;
      const [start, end] = [text.lastIndexOf(START), text.lastIndexOf(END)];
      if (start !== end) pasting = start > end;
      tail = text.slice(1 - END.length);
      held += piece;
      if (pasting) return done();
      const whole = held;
      held = '';
      done(null, whole);
    },
  });
  // `Terminal` sets the modes.
  const terminal = { isTTY: true, setRawMode() {}, ref() {}, unref() {} };
  return Object.assign(process.stdin.setEncoding('utf8').pipe(gathered), terminal) as unknown as NodeJS.ReadStream;
}
