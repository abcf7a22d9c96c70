// Rust keeps its unit tests in the file that they test.

const LINE_COMMENT = /\/\/.*/;
const BLOCK_COMMENT = /\/\*[\s\S]*?\*\//;
const RAW_STRING = /\b[bc]?r(#*)"[\s\S]*?"\1/;
const STRING = /"(?:\\[\s\S]|[^"\\])*"/;
const CHARACTER = /'(?:\\.[^']*|[^'\\])'/;
const NOT_CODE = new RegExp(
  [LINE_COMMENT, BLOCK_COMMENT, RAW_STRING, STRING, CHARACTER].map(({ source }) => source).join('|'),
  'g',
);
/** The attributes of an item that is not indented. */
const ATTRIBUTES = /^(?:#\[[^\]]*\]\s*)+/gm;
const MARKS_A_TEST = /#\[(cfg\((all\()?test\b|(\w+::)?(rs)?test\b)/;

/** Where the item that begins at `start` ends: at its semicolon, or at the brace that closes its body. */
function endOfItem(code: string, start: number): number {
  let depth = 0;
  for (let at = start; at < code.length; at++) {
    const character = code.charAt(at);
    if ('{[('.includes(character)) depth++;
    if ('}])'.includes(character)) depth--;
    const closesBody = character === '}' && code[at + 1] !== ';';
    if (depth === 0 && (character === ';' || closesBody)) return at + 1;
  }
  return code.length;
}

/** Parts a source file into its test modules and test functions, and all the rest. */
export function splitRustTests(source: string): { tests: string; rest: string } {
  // A brace or an attribute in a comment or a string means nothing.
  const code = source.replace(NOT_CODE, (text) => text.replace(/[^\n]/g, ' '));
  let tests = '';
  let rest = '';
  let done = 0;
  for (const { 0: attributes, index: start } of code.matchAll(ATTRIBUTES)) {
    if (start < done || !MARKS_A_TEST.test(attributes)) continue;
    rest += source.slice(done, start);
    done = endOfItem(code, start);
    tests += `${source.slice(start, done)}\n`;
  }
  return { tests, rest: rest + source.slice(done) };
}
