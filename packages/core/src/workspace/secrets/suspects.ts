// What looks like a secret in a text, before anything is known of where it came from.
import { KnownKeys, type Secret } from '../../base/redact.ts';
import { findSecrets } from './find.ts';
import type { TextKind } from './syntaxes.ts';
import { looksRandom } from './values.ts';

/** As in `token = tokens[0]`. Such code is common, and each suspect costs a search. */
const EXPRESSION = /^[\w.]+[([]/;
const LONG_ENOUGH = /\S{7,}/g;

export const suspectsIn = (text: string, kind: TextKind = 'settings'): Secret[] =>
  findSecrets(text, kind).filter(
    ({ value, isDistinctive }) => isDistinctive && looksRandom(value) && !EXPRESSION.test(value),
  );

/** Whether any word of it could be the value of a suspect. */
export const mayHoldBareValue = (text: string): boolean => (text.match(LONG_ENOUGH) ?? []).some(looksRandom);

/** For a passing view of some output, which cannot wait to learn where they came from. */
export function withoutSuspects(text: string): string {
  const keys = new KnownKeys([]);
  keys.addSecrets(suspectsIn(text));
  return keys.redact(text);
}
