// Which environment variables look secret. The first message names them, so this loads nothing heavy.
import type { Env } from '../../base/env.ts';

const SECRET_WORD =
  /SECRET|PASS(WORD|WD|PHRASE)|TOKEN(?!IZ|S)|(API|ACCESS|PRIVATE)KEY|CREDENTIAL|MNEMONIC|(^|_)(KEY|PASS|PAT|AUTH|DSN|COOKIE|WEBHOOK|JWT|SALT)(_|$)|_PWD?$|(REDISCLI|SSH)_?(AUTH|PASS)$|^(BW_SESSION|OP_SESSION_)/i;
/** Names with such a word that say where a secret is, or how it is used. */
const ABOUT_A_SECRET =
  /_(SOCK|FILE|PATH|DIR|ID|NAME|TYPE|MODE|METHOD|USER(NAME)?|DOMAIN|HOST|PROVIDER|HELPER|STORE|LIMIT|TIMEOUT|TTL|ENABLED)$|^GIT_CONFIG_KEY_|PUBLI(C|SHABLE)_KEY/i;
const NO_SECRET_VALUE = /^(|true|false|yes|no|on|off|\d{1,3}|~?(\/[\w.-]+){2,})$/i;
const HOLDS_PASSWORD = /:\/\/[^\s/:@]*:[^\s/@]+@|(^|[;?& ])(password|pwd|accountkey)=[^;& ]|PRIVATE KEY-----/i;
/** Where package managers are told their registry or proxy, which may come with a password. */
const FOR_TOOLCHAINS = /^(pip_|uv_|npm_config_|yarn_|goproxy$)|_proxy$/i;

export function isSecretVariable(name: string, value: string): boolean {
  if (NO_SECRET_VALUE.test(value)) return false;
  const words = name.replace(/(?<=[a-z])(?=[A-Z])/g, '_');
  if ([name, words].some((each) => SECRET_WORD.test(each)) && !ABOUT_A_SECRET.test(words)) return true;
  return HOLDS_PASSWORD.test(value) && !FOR_TOOLCHAINS.test(name);
}

export const secretVariables = (env: Env): string[] =>
  Object.keys(env).filter((name) => isSecretVariable(name, env[name] ?? ''));
