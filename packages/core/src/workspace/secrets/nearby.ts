// No list of syntaxes is complete. So a word that looks like a password or a key counts as one whenever it closely
// follows a word such as "password" or "token", whatever stands between them.
import type { Secret } from '../../base/redact.ts';
import type { TextKind } from './syntaxes.ts';
import { isHashOrId, isPassword, isScrambled } from './values.ts';

const PASSWORD_WORD = '(?:pass(?:word|wd|phrase)|pwd|requirepass|masterauth|identified by)(?: is)?';
const ONLY_MARKS = String.raw`(?:[ \t"'\x60:=?*|>]|\(["']){1,12}`;
const QUOTED = String.raw`(?<=["'])\w[^\s"']{6,100}(?=["'])`;
const UNQUOTED = String.raw`\w[\w!#$%&*?@^~+-]{6,100}(?![^\s"'\x60;,)}])`;
/** As in `setPassword("…")`, `**Password:** …`, `PASSWORD ?= …` and `the password is …`. */
const AFTER_PASSWORD_WORD = new RegExp(`${PASSWORD_WORD}${ONLY_MARKS}(?<value>${QUOTED}|${UNQUOTED})`, 'gi');

/** It is no part of a path, a call or a name with dots. */
const LONG_WORD = /(?<![\w+/.\\%-])[\w+/-]{16,500}={0,2}(?![\w+/(-]|\.\w)/g;
const HINT =
  /pass(word|wd|phrase)|secret|token|(api|access|private)[ _-]?key|auth\b|login|credential|cookie|sessionid|bearer/i;
/** How far before a key its hint may begin. */
const HINT_REACH = 36;
const BEFORE_A_CHECKSUM = /(sha-?\d+|hash|integrity|checksum)\W+$/i;
/** Words with at most one number, as in `hexPKCS8TestKey`. */
const NAME_IN_A_PROGRAM = /^[a-z_+-]*\d*[a-z_+-]*$/i;
const QUOTE = /["'`]/;

/** In source code only a part of a string is a value. It has a quote beside it, or stands as in "password=… user=me". */
function mayBeValue(text: string, start: number, value: string, kind: TextKind): boolean {
  if (kind === 'settings') return true;
  const before = text.charAt(start - 1);
  const after = text.charAt(start + value.length);
  return QUOTE.test(before) || QUOTE.test(after) || (before === '=' && !NAME_IN_A_PROGRAM.test(value));
}

function chosenPasswordsIn(text: string, kind: TextKind): Secret[] {
  return [...text.matchAll(AFTER_PASSWORD_WORD)].flatMap(({ 0: setting, index, groups: { value = '' } = {} }) => {
    const start = index + setting.length - value.length;
    if (!/\d/.test(value) || !isPassword(value) || !mayBeValue(text, start, value, kind)) return [];
    return { value, setting, isDistinctive: true };
  });
}

function generatedKeysIn(text: string, kind: TextKind): Secret[] {
  return [...text.matchAll(LONG_WORD)].flatMap(({ 0: value, index }) => {
    if (NAME_IN_A_PROGRAM.test(value) || isHashOrId(value) || !isScrambled(value)) return [];
    const before = text.slice(Math.max(0, index - HINT_REACH), index);
    if (!HINT.test(before) || BEFORE_A_CHECKSUM.test(before)) return [];
    if (!isPassword(value) || !mayBeValue(text, index, value, kind)) return [];
    return { value, setting: before + value, isDistinctive: true };
  });
}

export const secretsNearHints = (text: string, kind: TextKind): Secret[] => [
  ...chosenPasswordsIn(text, kind),
  ...generatedKeysIn(text, kind),
];
