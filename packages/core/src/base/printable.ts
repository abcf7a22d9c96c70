const ESCAPE_SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])/g;
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Text that cannot move the cursor, restyle the terminal or reorder what is shown. Keeps tabs and newlines. */
export const printable = (text: string): string => text.replace(ESCAPE_SEQUENCE, '').replace(CONTROL, '');

/** A command's output as a terminal would leave it: of a line that redraws itself, only the last state. */
export function settled(output: string): string {
  if (!output.includes('\r')) return printable(output);
  return output
    .split('\n')
    .map((line) => line.split('\r').map(printable).findLast(Boolean) ?? '')
    .join('\n');
}

/** For a question about what will run: dropping control characters would show something else, so they are named. */
export const spelledOut = (text: string): string =>
  text.replace(
    /[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069]/gu,
    (c) => `\\u{${c.codePointAt(0)?.toString(16)}}`,
  );
