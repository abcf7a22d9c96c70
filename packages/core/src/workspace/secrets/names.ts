// What a file's name says about secrets.
import { basename, dirname } from 'node:path';
import { isUnder } from '../../base/paths.ts';
import { smallText } from '../../base/read-text.ts';

/** What a sandboxed command reads in place of a secret file. */
export const STAND_IN =
  '# Tarn\'s sandbox hides this file. A command that must read it can ask with needs: "secrets".\n';

/** Such a name is also given to a translation, a test or a workflow that is merely about secrets. */
const SPEAKS_OF_SECRETS = /^(.+[._-])?(\.?secrets?|credentials)([._-].+)?\.(json|ya?ml|toml|ini|csv)$/i;
const SECRET_NAMES = [
  /^(\.env([.-].+)?|.+\.env|\.envrc|\.dev\.vars)$/i,
  /^(id_(rsa|dsa|ecdsa|ed25519)(_sk)?|master\.key|.+\.(p12|pfx|jks|keystore|kdbx))$/i,
  /^(\.netrc|\.pgpass|\.git-credentials|\.htpasswd|\.s3cfg|\.vault[-_]pass.*|kubeconfig)$/i,
  SPEAKS_OF_SECRETS,
  /^(\.secrets?|service[-_]?account.*\.json|.+\.tfstate(\.[\w.]*backup)?)$/i,
];
const NAMED_FOR_A_SECRET = /(?<![a-z])(secrets?|token|pass(word|wd|phrase)?|(api)?key|credentials?)(?![a-z])/i;
const FOLDER_OF_SECRETS = /^\.?(secrets|credentials|keys|tokens)$/i;
const TEMPLATE = /(^|[._-])(example|sample|template|dist|defaults?|schema)([._-]|$)/i;
const NPM_TOKEN = /_(auth\w*|password) *= *[^$\s]/;
const KEY_OR_CERTIFICATE = /\.(pem|key)$/i;

/** A build reads these, so they stay in sight even with a password in them. */
const BUILD_SETTINGS = [
  /^\.(npmrc|yarnrc(\.yml)?|pnpmrc|condarc|gemrc|bazelrc|gitmodules)$/,
  /^((gradle|local)\.properties|settings\.xml|pom\.xml|nuget\.config|pip\.(conf|ini)|auth\.json)$/i,
  /^(package|composer)(-lock)?\.json$|[.-]lock(\.yaml)?$|^requirements.*\.txt$|^(Gemfile|Pipfile|Makefile)$/,
  /^(pyproject|uv|poetry|Cargo|\.?bunfig)\.toml$/,
  /^(trae_config\.(json|ya?ml)|\.mcp\.json)$/,
];

/**
 * Credentials, browser profiles and other agents' log-ins. The home folder is closed as a whole, so these count only
 * where it is open: as the workspace, or by a rule.
 */
export const CREDENTIALS = `
  .ssh .gnupg .aws .azure .kube .docker .oci .terraform.d/credentials.tfrc.json .vault-token .netrc .pgpass .my.cnf
  .git-credentials .pypirc .gem/credentials .cargo/credentials .cargo/credentials.toml .password-store .env
  .local/share/keyrings .config/gh .config/glab-cli .config/hub .config/gcloud .config/op .config/rclone .config/sops
  .config/age .config/git/credentials .cache/huggingface/token .cache/huggingface/stored_tokens
  .mozilla .config/google-chrome .config/chromium .config/BraveSoftware .config/microsoft-edge
  .bash_history .zsh_history .psql_history .mysql_history .python_history .node_repl_history .local/share/fish
  .claude .claude.json .codex .gemini .pi .local/share/opencode Library/Keychains Library/Cookies`
  .trim()
  .split(/\s+/);

export const isTemplate = (name: string): boolean => TEMPLATE.test(name);
export const speaksOfSecrets = (name: string): boolean => SPEAKS_OF_SECRETS.test(name);
export const isBuildSetting = (name: string): boolean => BUILD_SETTINGS.some((pattern) => pattern.test(name));

/** Such as `token.txt` or `secrets/stripe`, which can hold a bare secret with no name beside it. */
export const namesItsContent = (path: string): boolean =>
  NAMED_FOR_A_SECRET.test(basename(path)) || FOLDER_OF_SECRETS.test(basename(dirname(path)));

/** A certificate has the same ending as a private key, so those are told apart by their content. */
export function isSecretFile(path: string, name = basename(path)): boolean {
  if (name === '.npmrc') return NPM_TOKEN.test(smallText(path));
  if (SECRET_NAMES.some((pattern) => pattern.test(name))) return !isTemplate(name);
  return KEY_OR_CERTIFICATE.test(name) && smallText(path).includes('PRIVATE KEY');
}

/** Whether the sandbox hides it for its name. */
export const isHiddenByName = (path: string, name = basename(path)): boolean =>
  isSecretFile(path, name) && !isBuildSetting(name);

export function isCredential(path: string, home: string): boolean {
  if (!isUnder(path, home)) return false;
  const inHome = path.slice(home.length + 1);
  return CREDENTIALS.some((name) => inHome.startsWith(name) && isUnder(inHome, name));
}
