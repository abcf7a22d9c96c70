// A pattern that finds nothing, or is no valid regular expression, may have been written in another notation.

/** Code that was pasted in, such as `items[0]` or `send(`, with no other sign of a regular expression. */
const LOOKS_LIKE_CODE = /^(?!.*(\\|\.[*+]|^\^|\$$))(?=.*\w).*[([{+*?$]/s;

interface Reading {
  pattern: string;
  literal?: boolean;
  /** Ends the sentence "No matches as a regular expression, but". */
  how: string;
}

export function otherReading(pattern: string): Reading | undefined {
  if (LOOKS_LIKE_CODE.test(pattern)) return { pattern, literal: true, how: 'as plain text' };
  if (pattern.includes('\\|')) return { pattern: pattern.replaceAll('\\|', '|'), how: 'with \\| as in grep, for "or"' };
  return undefined;
}
