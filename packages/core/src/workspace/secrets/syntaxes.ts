// The ways in which a password or a token is written down. Each pattern gives it as the group `value`.

export type TextKind = 'settings' | 'code';

const KINDS_OF_KEY = 'api|access|secret|private|auth|signing|encryption|master|license|client|app|account|storage';
/** How the name of a secret setting ends. */
const NAME = `(?:pass(?:word|wd|phrase)|(?<![a-z])(?:db|smtp|key|store)?pass|(?<![a-z])(?:pw|psk)|[_.-]pwd|secret|token|_auth|authident|key[_-]base|(?:${KINDS_OF_KEY})[_.-]?key(?:-data)?)`;
const DECLARED_TYPE = String.raw`: ?[\w&' ]{0,20}str(?:ing)?\??`;
const QUOTED = String.raw`(?<quote>["'])(?<value>(?:(?!\k<quote>).){1,500})\k<quote>`;

const pattern = (source: string) => new RegExp(source, 'gim');

/** In source code only a literal is a value: `token = next()` holds no secret. */
export const IN_CODE = [
  pattern(String.raw`${NAME}(?:["']?\]?|${DECLARED_TYPE})[ \t]*(?:=>|:=|<-|[:=])[ \t]*${QUOTED}`),
  // As in PHP's define('DB_PASSWORD', '…'), and NuGet's key="ClearTextPassword" value="…".
  pattern(`${NAME}(?:', ?|" value=)${QUOTED}`),
  pattern(String.raw`://[^\s/:@"']{0,100}:(?<value>[^\s/@"']{1,500})@`),
  // A token in the place of a user's name.
  pattern(String.raw`https?://(?<value>[\w-]{20,500})@`),
  // Clojure's :password "…".
  pattern(String.raw`[{\s]:${NAME} +${QUOTED}`),
  pattern(String.raw`authorization["']?[:=] ?["']?(?:bearer|basic|token) (?<value>[\w.~+/=-]+)`),
  pattern(String.raw`(?<value>AGE-SECRET-KEY-1\w+)`),
  // The private part of a JSON Web Key.
  /"kty": ?"[^{}]{1,2000}?"[dk]": ?"(?<value>[\w-]{20,})/g,
  // The signature of a JSON Web Token, without which the rest is of no use.
  /\beyJ[\w-]{10,2000}\.eyJ[\w-]{10,8000}\.(?<value>[\w-]{20,})/g,
];
export const IN_SETTINGS = [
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
export const TOKENS_BY_HOST = /"(?:git\w+-(?:oauth|token)|bearer)": ?\{[^}]*|^\[pypi-token\][^[]*/gm;
export const ANY_SETTING = pattern(`(?:":| =) ?${QUOTED}`);
/** As a shell script or a file of variables sets one. */
export const VARIABLE = /\b(?<name>[A-Z][A-Z\d_]{2,80})=["']?(?<value>[^\s"';]+)/g;
export const PRIVATE_KEY =
  /(?:-----BEGIN (?:[A-Z ]*PRIVATE KEY[A-Z ]*|OpenVPN Static key V1)-----|Private-Lines: \d+)(?<body>[^-]{40,8000})/g;

/** A word of a command, with or without quotes. */
const ARGUMENT = String.raw`["']?(?<value>[^\s"'\x60;,-][^\s"'\x60;,]{0,500})`;
/** The program's name, and its words up to a flag. One letter means different things to different programs. */
const flagOf = (programs: string, flag: string) =>
  new RegExp(String.raw`\b(?:${programs}) .{0,500}?(?<= )${flag}${ARGUMENT}`, 'g');

/** Commands that take a password as an argument. */
export const AS_ARGUMENT = [
  pattern(String.raw`--(?<name>(?:[\w-]{0,40}-)?${NAME}) ${ARGUMENT}`),
  flagOf('curl', String.raw`(?:-u|--user) ?["']?[^\s:]{1,100}:`),
  flagOf(String.raw`(?:mysql|mariadb)[\w-]{0,20}`, '-p'),
  flagOf(String.raw`sshpass|login|mongo\w{0,10}`, '-p '),
  flagOf('redis-cli', '-a '),
];

/** The name and the value are two fields, as in a container's variables, a request's headers or a property list. */
export const IN_TWO_FIELDS = pattern(
  String.raw`(?:name|key)["']?[:>] ?["']?(?<name>[\w.-]{0,60}(?:${NAME}|_key))(?:</\w+>)?["',\s]{0,80}<?\w{0,20}(?:value|string)["']?[:>] ?["']?(?<value>[^\s"'<]+)`,
);

/** The name's end comes first, and the whole name is then read backwards, since that is much the quicker to search for. */
const ANY_SECRET_NAME = String.raw`(?:\w[_-]?key|token|secret|pass(?:word|wd|phrase)?)(?<=(?<name>[\w-]{1,60}))`;
const FEW_MARKS = String.raw`["'\]]{0,2}(?:[ \t]*(?:=>|[:=,])[ \t]*|[ \t]+)`;
const LONG_WORD = String.raw`(?<value>[\w+/-]{16,500}={0,2})(?![\w+/=:(-]|\.\w)`;

/** A name, a few marks or blanks, and a long word. These take in the syntaxes that have no pattern of their own. */
export const BESIDE_A_NAME = {
  code: pattern(`${ANY_SECRET_NAME}${FEW_MARKS}["']${LONG_WORD}`),
  settings: pattern(`${ANY_SECRET_NAME}${FEW_MARKS}["']?${LONG_WORD}`),
};
