// Finds passwords and tokens in a text.
import { isPlaceholder } from '../../base/placeholder.ts';
import { asSecret, type Secret } from '../../base/redact.ts';
import { passwordCellsIn } from './columns.ts';
import { secretsNearHints } from './nearby.ts';
import { vendorTokensIn } from './scanner.ts';
import {
  ANY_SETTING,
  AS_ARGUMENT,
  BESIDE_A_NAME,
  IN_CODE,
  IN_SETTINGS,
  IN_TWO_FIELDS,
  PRIVATE_KEY,
  type TextKind,
  TOKENS_BY_HOST,
  VARIABLE,
} from './syntaxes.ts';
import { isDistinctive, isHashOrId, isPassword, isScrambled, isValue, looksRandom } from './values.ts';
import { isSecretVariable } from './variables.ts';

/** Tells whether what a pattern has found is a secret. The name is empty if the pattern gives none. */
type Judge = (value: string, name: string) => boolean;

function matchesIn(text: string, patterns: RegExp[], isSecret: Judge = () => true): Secret[] {
  const matches = patterns.flatMap((each) => [...text.matchAll(each)]);
  return matches.flatMap(({ 0: setting, groups: { name = '', value = '' } = {} }) =>
    isValue(value) && isSecret(value, name) ? { value, setting, isDistinctive: isDistinctive(value) } : [],
  );
}

/** Such a key or token only finds something again. */
const FOR_LOOKING_UP = /(cache|next|page|starting|continuation|idempotency|request|public)[_-]?(key|token)$/i;
const IN_CAPITALS = /^[A-Z\d_]+$/;

const isNamedPassword: Judge = (value, name) => isPassword(value) && !FOR_LOOKING_UP.test(name);

/** Secret names are also given to constants, as in CACHE_KEY="recent-articles". */
const isOfSecretVariable: Judge = (value, name) => looksRandom(value) && isSecretVariable(name, value);

/** Where the syntax says little, the value must say more. Data often has a hash under a name such as `rowKey`. */
const isGeneratedKey: Judge = (value, name) =>
  isNamedPassword(value, name) && isScrambled(value) && (IN_CAPITALS.test(name) || !isHashOrId(value));

/** Line by line, since a tool may show only a part of a key, or number its lines. */
function privateKeysIn(text: string): string[] {
  const bodies = [...text.matchAll(PRIVATE_KEY)].map(({ groups }) => groups?.body ?? '');
  return bodies.flatMap((body) => body.replaceAll('\\n', '\n').match(/[\w+/=]{20,}/g) ?? []);
}

export interface FoundSecret extends Secret {
  /** Only the words around it suggest a secret. That is enough to replace the value, but not to hide its file. */
  isGuess?: true;
}

export function findSecrets(written: string, kind: TextKind): FoundSecret[] {
  // In a notebook or a log, code stands inside a JSON string.
  const text = written.replaceAll('\\"', '"');
  const tokens = [...vendorTokensIn(text), ...privateKeysIn(text)].filter((token) => !isPlaceholder(token));
  return [
    ...tokens.map(asSecret),
    ...matchesIn(text, kind === 'code' ? IN_CODE : IN_SETTINGS),
    ...(text.match(TOKENS_BY_HOST) ?? []).flatMap((section) => matchesIn(section, [ANY_SETTING])),
    ...matchesIn(text, [VARIABLE], isOfSecretVariable),
    ...matchesIn(text, [...AS_ARGUMENT, IN_TWO_FIELDS], isNamedPassword),
    ...matchesIn(text, [BESIDE_A_NAME[kind]], isGeneratedKey),
    ...passwordCellsIn(text).filter(isPassword).map(asSecret),
    ...secretsNearHints(text, kind).map((secret): FoundSecret => ({ ...secret, isGuess: true })),
  ];
}
