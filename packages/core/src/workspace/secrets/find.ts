// Finds passwords and tokens in a text.
import { isPlaceholder } from '../../base/placeholder.ts';
import { asSecret, type Secret } from '../../base/redact.ts';
import { vendorTokensIn } from './scanner.ts';
import { isSecretVariable } from './variables.ts';

const KINDS_OF_KEY = 'api|access|secret|private|auth|signing|encryption|master|license|client|app|account|storage';
/** How the name of a secret setting ends. */
const NAME = `(?:pass(?:word|wd|phrase)|(?<![a-z])(?:db|smtp|key|store)?pass|[_.-]pwd|secret|token|_auth|authident|key[_-]base|(?:${KINDS_OF_KEY})[_.-]?key(?:-data)?)`;
const QUOTED = String.raw`(?<quote>["'])(?<value>(?:(?!\k<quote>).){1,500})\k<quote>`;

const pattern = (source: string) => new RegExp(source, 'gim');

/** In source code only a literal is a value: `token = next()` holds no secret. */
const IN_CODE = [
  pattern(String.raw`${NAME}["']?\]?[ \t]*(?:=>|:=|[:=])[ \t]*${QUOTED}`),
  // As in PHP's define('DB_PASSWORD', '…'), and NuGet's key="ClearTextPassword" value="…".
  pattern(`${NAME}(?:', ?|" value=)${QUOTED}`),
  pattern(String.raw`://[^\s/:@"']{0,100}:(?<value>[^\s/@"']{1,500})@`),
  // A token in the place of a user's name.
  pattern(String.raw`https?://(?<value>[\w-]{20,500})@`),
  // Clojure's :password "…".
  pattern(String.raw`[{\s]:${NAME} +${QUOTED}`),
  pattern(String.raw`authorization["']?[:=] ?["']?(?:bearer|basic|token) (?<value>[\w.~+/=-]+)`),
  pattern(String.raw`(?<value>AGE-SECRET-KEY-1\w+)`),
];
const IN_SETTINGS = [
  ...IN_CODE,
  pattern(String.raw`(?<!;)${NAME}[ \t]*[:=][ \t]*(?<value>[^\s"'](?:[^\s"']*[^\s"';,])?)(?=[;,]?(?:\s|$|["']))`),
  // In a connection string, a semicolon ends the value.
  pattern(String.raw`;${NAME}=(?<value>[^\s"';]+)`),
  pattern(String.raw`<([\w.-]{0,40}${NAME}|master)>\s*(?<value>[^<\s][^<\n]{0,500}?)\s*</`),
  // Bundler keeps a user and a password under the name of a host.
  pattern(String.raw`^BUNDLE_\w+__\w+(?:: "|=)[^":\n]+:(?<value>[^"/\n]+)(?:"|$)`),
  // Yarn's "_authToken" "…", and Hex's {api_key,<<"…">>}.
  pattern(`${NAME}(?:" |,<<)${QUOTED}`),
  // A private channel of conda's.
  pattern(String.raw`conda[\w.-]{0,100}/t/(?<value>[\w-]+)/`),
];
/** Composer and Poetry have sections in which each token stands under the name of its host. */
const TOKENS_BY_HOST = /"(?:git\w+-(?:oauth|token)|bearer)": ?\{[^}]*|^\[pypi-token\][^[]*/gm;
const ANY_SETTING = pattern(`(?:":| =) ?${QUOTED}`);
const VARIABLE = /\b[A-Z][A-Z\d_]{2,80}=["']?(?<value>[^\s"';]+)/g;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?<body>[^-]{64,8000})/g;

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

export const looksRandom = (value: string): boolean => /\d/.test(value) || value.length >= SHORTEST_TOKEN;

/** Not a word, such as a label in a translation or the "postgres" of a development database. */
function isDistinctive(value: string): boolean {
  if (WORDING.some((each) => each.test(value)) || isPlaceholder(value)) return false;
  return value.length >= (/\d/.test(value) ? SHORTEST_DISTINCTIVE : SHORTEST_WITHOUT_DIGITS);
}

function assignedIn(text: string, patterns: RegExp[]): Secret[] {
  const matches = patterns.flatMap((each) => [...text.matchAll(each)]);
  return matches.flatMap(({ 0: setting, groups }) => {
    const value = groups?.value ?? '';
    return NO_VALUES.some((each) => each.test(value)) ? [] : { value, setting, isDistinctive: isDistinctive(value) };
  });
}

/** As a shell script or a file of variables sets them. Their names can say more than those of other settings. */
function variablesIn(text: string): Secret[] {
  // Such names are also given to constants, as in CACHE_KEY="recent-articles".
  const isSecret = ({ setting, value }: Secret) =>
    looksRandom(value) && isSecretVariable(setting.slice(0, setting.indexOf('=')), value);
  return assignedIn(text, [VARIABLE]).filter(isSecret);
}

/** Line by line, since a tool may show only a part of a key, or number its lines. */
function privateKeysIn(text: string): string[] {
  const bodies = [...text.matchAll(PRIVATE_KEY)].map(({ groups }) => groups?.body ?? '');
  return bodies.flatMap((body) => body.replaceAll('\\n', '\n').match(/[\w+/=]{20,}/g) ?? []);
}

export function findSecrets(written: string, kind: 'settings' | 'code'): Secret[] {
  // In a notebook or a log, code stands inside a JSON string.
  const text = written.replaceAll('\\"', '"');
  const tokens = [...vendorTokensIn(text), ...privateKeysIn(text)].filter((token) => !isPlaceholder(token));
  return [
    ...tokens.map(asSecret),
    ...assignedIn(text, kind === 'code' ? IN_CODE : IN_SETTINGS),
    ...(text.match(TOKENS_BY_HOST) ?? []).flatMap((section) => assignedIn(section, [ANY_SETTING])),
    ...variablesIn(text),
  ];
}
