// What a value itself says about being a secret.
import { isPlaceholder } from '../../base/placeholder.ts';

const NO_VALUES = [
  // A variable, a template, or the syntax of YAML and JSON.
  /^(\$\w+$|\$[{(]|\(|\{(\{|[a-z_]*\}?$)|%\w+%$|[<[]|[|>][-+]?$|[!&*][a-z_-]*$)/i,
  // A path or an address.
  /^((~|\.\.?)\/|\/[\w.-]+\/|\w+:\/\/)/,
  // A version or a switch.
  /^([~^<>=v]*\d+\.\d|(true|false|yes|no|null|none|\d{1,3})$)/i,
];
/** A name in a program, a call, or one capitalised word. */
const IDENTIFIER = /^[a-z_]+([._][a-z_]+)+$|\(.*\)|^\p{Lu}\p{Ll}+$/u;
/** Words that speak of a secret, as in a label, a route, or the name under which a cluster keeps one. */
const ABOUT_A_SECRET = /^(?=.*(password|secret|credential|token))\/?[a-z]+([-/][a-z]+)+$/;
const CONSTANT = /^[A-Z]+(_[A-Z]+)+$/;
const IN_ANOTHER_SCRIPT = /^\P{ASCII}+$/u;
/** A sentence in these scripts has no spaces to tell it from a password. */
const UNSPACED_WORDS = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{2}/u;
const WORDING = [/\s/, IDENTIFIER, CONSTANT, ABOUT_A_SECRET, IN_ANOTHER_SCRIPT, UNSPACED_WORDS];
const SHORTEST_DISTINCTIVE = 7;
const SHORTEST_WITHOUT_DIGITS = 12;
const SHORTEST_TOKEN = 24;
const LONGEST_MEAN_RUN = 5;

export const looksRandom = (value: string): boolean => /\d/.test(value) || value.length >= SHORTEST_TOKEN;

/** Not a word, such as a label in a translation or the "postgres" of a development database. */
export function isDistinctive(value: string): boolean {
  if (WORDING.some((each) => each.test(value)) || isPlaceholder(value)) return false;
  return value.length >= (/\d/.test(value) ? SHORTEST_DISTINCTIVE : SHORTEST_WITHOUT_DIGITS);
}

export const isValue = (text: string): boolean => !NO_VALUES.some((each) => each.test(text));

/** Whether it changes between digits, capitals and small letters as often as a generated key does. A name does not. */
export function isScrambled(value: string): boolean {
  const runs = value.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];
  const marks = value.match(/[_/-]/g) ?? [];
  const changes = runs.length - marks.length;
  return /\d/.test(value) && changes * LONGEST_MEAN_RUN > value.length;
}

export const isHashOrId = (value: string): boolean => /^([\da-f-]+|0x.*|sha\d+-.*)$/i.test(value);

/** Distinctive enough to be replaced wherever it stands, on the word of a name that may mean something else. */
export const isPassword = (value: string): boolean => isValue(value) && isDistinctive(value) && looksRandom(value);
