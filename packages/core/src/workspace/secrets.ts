import { basename } from 'node:path';
import { isUnder } from '../base/paths.ts';
import { smallText } from '../base/read-text.ts';

const SECRET_NAME =
  /^(\.env(\..+)?|.+\.env|\.envrc|\.dev\.vars|id_(rsa|dsa|ecdsa|ed25519)(_sk)?|.+\.(p12|pfx|jks|keystore)|\.netrc|\.pgpass|\.git-credentials|credentials\.json|service[-_]?account.*\.json)$/i;
const TEMPLATE = /(^|[._-])(example|sample|template|dist|defaults?)([._-]|$)/i;
const MAYBE_KEY = /\.(pem|key)$/i;

/** In the home folder: credentials, browser profiles, shell histories and other agents' log-ins. */
export const CREDENTIALS =
  `.ssh .gnupg .aws .azure .kube .docker .oci .terraform.d/credentials.tfrc.json .vault-token .netrc .pgpass .my.cnf
  .git-credentials .pypirc .gem/credentials .cargo/credentials .cargo/credentials.toml .password-store .local/share/keyrings .config/gh .config/glab-cli .config/hub
  .config/gcloud .config/op .config/rclone .config/git/credentials .cache/huggingface/token .mozilla .config/google-chrome .config/chromium .config/BraveSoftware
  .bash_history .zsh_history .local/share/fish .claude .claude.json .codex .gemini .pi .local/share/opencode .env Library/Keychains Library/Cookies`.split(
    /\s+/,
  );

/** A certificate has the same ending as a private key, so those are told apart by their content. */
export function isSecretFile(path: string, name = basename(path)): boolean {
  if (name === '.npmrc') return /_(auth\w*|password) *= *[^$\s]/.test(smallText(path));
  if (MAYBE_KEY.test(name)) return name === 'master.key' || /PRIVATE KEY/.test(smallText(path));
  return SECRET_NAME.test(name) && !TEMPLATE.test(name);
}

export const isCredential = (path: string, home: string): boolean =>
  isUnder(path, home) && [...CREDENTIALS, '.npmrc'].some((name) => isUnder(path, `${home}/${name}`));
