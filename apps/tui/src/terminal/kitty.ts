// Kitty's keyboard protocol reports some keys in ways that Ink drops. They are rewritten into ways that it knows.

/** The key's code, the code of the key at that place on a US layout, and the modifiers plus one. */
const KEY_REPORT = /\x1b\[(\d+)(?::\d*(?::(\d+))?)?(?:;(\d+))?u/g;
const SHIFT = 1;
/** Caps Lock and Num Lock. */
const LOCKS = 64 + 128;
const FIRST_KEYPAD_CODE = 57399;
const KEYPAD_CHARACTERS = '0123456789./*-+\r=,';
/** Without Num Lock: the arrows, PgUp, PgDn, Home, End, Insert and Delete, each as its sequence's number and letter. */
const KEYPAD_MOVES = ['1D', '1C', '1A', '1B', '5~', '6~', '1H', '1F', '2~', '3~'];
/** For a terminal that does not say where on the keyboard a key is. */
const CYRILLIC = 'йцукенгшщзфывапролдячсмить';
const LATIN = 'qwertyuiopasdfghjklzxcvbnm';

function rewritten(report: string, codeText: string, placeText?: string, modifiersText = '1'): string {
  const code = Number(codeText);
  const modifiers = (Number(modifiersText) - 1) & ~LOCKS;
  const withCode = (other: number) => `\x1b[${other};${modifiers + 1}u`;
  const character = KEYPAD_CHARACTERS[code - FIRST_KEYPAD_CODE];
  if (character) return withCode(character.charCodeAt(0));
  const move = KEYPAD_MOVES[code - FIRST_KEYPAD_CODE - KEYPAD_CHARACTERS.length];
  if (move) return `\x1b[${move[0]};${modifiers + 1}${move[1]}`;

  // A shortcut on a layout without Latin letters goes by the key's place.
  const isShortcut = (modifiers & ~SHIFT) !== 0;
  if (!isShortcut || code < 128) return report;
  const place = placeText ? Number(placeText) : LATIN[CYRILLIC.indexOf(String.fromCharCode(code))]?.charCodeAt(0);
  return place ? withCode(place) : report;
}

export const withPlainerKeys = (input: string): string => input.replace(KEY_REPORT, rewritten);
