import { statSync } from 'node:fs';
import { basename, extname } from 'node:path';
import { smallText } from '../../base/read-text.ts';
import { asSecret, type Secret } from '../../base/redact.ts';
import { type FoundSecret, findSecrets } from './find.ts';
import { isBuildSetting, isSecretFile, isTemplate, namesItsContent, speaksOfSecrets } from './names.ts';
import { TrackedFiles } from './tracked.ts';
import { isPassword } from './values.ts';

const endings = (list: string) => new Set(list.split(/\s+/).map((ending) => `.${ending}`));

/** Work needs these, so a secret in one is replaced in what the model sees, and the file stays. */
const CODE =
  endings(`js mjs cjs jsx ts mts cts tsx vue svelte py pyi rb php pl lua go rs java kt kts gradle groovy scala sbt
  c h cc cpp hpp cs fs swift m dart ex exs erl hs ml clj r jl zig sql tf html css scss ipynb`);
const PROSE = endings('md mdx rst log out sh bash zsh');
const NO_TEXT =
  endings(`png jpg jpeg gif webp ico svg pdf mp3 mp4 wav woff woff2 ttf zip gz tgz xz zst jar whl class pyc o a
  so dylib dll exe wasm map db sqlite sqlite3 parquet npy pt bin pack idx tsbuildinfo`);
const SUGGESTS_SETTINGS = /^\.|conf|setting|local|secret|env|cred|key|token|auth|pass|prod|^profiles\./i;
const SETTINGS_FORMAT = /(\.(properties|xml|conf|cfg|ini|toml|ya?ml|json)|rc|config)$/i;
const IN_A_DEPENDENCY = /\/(node_modules|site-packages)\//;
const SHELL_PROFILE = /^\.?(bashrc|bash_profile|profile|zshrc|zshenv|zprofile)$/;
const GIT_SETTINGS = /^\.git(ignore|attributes|keep)?$/;
/** Not a setting, which has its name in it. */
const ONE_WORD = /^[^\s=:"]+=*$/;
/** Secrets are kept in small files. */
const LARGEST = 64 * 1024;
/** So many files can be read in the time that it takes to ask git. */
const QUICKER_TO_READ = 50;

interface Verdict {
  /** The file's change time when it was read. */
  version: number;
  isSecret: boolean;
}

interface SecretFilesParts {
  git(): string | undefined;
  /** Whether the agent itself made this file. */
  made(path: string): boolean;
  /** Has these replaced in all that reaches the model. */
  redactFromNowOn(secrets: Secret[]): void;
}

const endingOf = (name: string) => extname(name).toLowerCase();

export const isCode = (path: string): boolean => CODE.has(endingOf(path));

export const mayBeText = (path: string): boolean => !NO_TEXT.has(endingOf(path));

export const isInDependency = (path: string): boolean => IN_A_DEPENDENCY.test(path);

export const suggestsSettings = (name: string): boolean => SUGGESTS_SETTINGS.test(name);

/** Whether a file of this name is worth looking into. Source code is not, unless it is named as settings are. */
export function mayHoldSecrets(name: string): boolean {
  const ending = endingOf(name);
  if (NO_TEXT.has(ending) || (CODE.has(ending) && !suggestsSettings(name))) return false;
  return !isTemplate(name) && !GIT_SETTINGS.test(name);
}

/**
 * Tells which files are secret by their content, and remembers it until they change. A file that work needs is never
 * secret as a whole: looking into it has its passwords redacted instead.
 */
export class SecretFiles {
  readonly #parts: SecretFilesParts;
  readonly #tracked: TrackedFiles;
  readonly #verdicts = new Map<string, Verdict>();
  readonly #startedAt = Date.now();

  constructor(parts: SecretFilesParts) {
    this.#parts = parts;
    this.#tracked = new TrackedFiles(parts.git);
  }

  /** Those that git does not track and the agent did not make. Only such a file is the user's to keep from the model. */
  privateAmong(paths: string[]): string[] {
    return this.#tracked.untrackedAmong(paths.filter((path) => !this.#parts.made(path)));
  }

  /** The same, with those that would be quicker to read than to ask git about. */
  maybePrivateAmong(paths: string[]): string[] {
    const unknown = paths.filter((path) => !this.#tracked.hasAnswerFor(path) && !this.#parts.made(path));
    if (unknown.length > QUICKER_TO_READ) return this.privateAmong(paths);
    return [...unknown, ...this.privateAmong(paths.filter((path) => this.#tracked.hasAnswerFor(path)))];
  }

  untrackedAmong(paths: string[]): string[] {
    return this.#tracked.untrackedAmong(paths);
  }

  /** The user may take a file out of git before the next turn. */
  endTurn(): void {
    this.#tracked.forgetTracked();
  }

  /** Call before asking about each of these. For many files, one question to git is quicker than reading them all. */
  expect(paths: string[]): void {
    const toRead = paths.filter((path) => mayHoldSecrets(basename(path)) && !this.#tracked.hasAnswerFor(path));
    if (toRead.length > QUICKER_TO_READ) this.#tracked.untrackedAmong(toRead);
  }

  /** By its name, or by its content if it is private. */
  isSecret(path: string): boolean {
    const name = basename(path);
    if (isSecretFile(path, name)) {
      if (isBuildSetting(name)) this.redactPasswordsIn(path);
      return !this.#isHarmlessDespiteName(path);
    }
    if (!mayHoldSecrets(name) || isInDependency(path)) return false;
    // Reading a small file is quicker than asking git about it.
    if (!this.#tracked.hasAnswerFor(path) && !this.#secretsIn(path).length) return false;
    return this.privateAmong([path]).length > 0 && this.holdsSecrets(path);
  }

  /** For a file that is known to be private. */
  holdsSecrets(path: string): boolean {
    const version = versionOf(path);
    if (version === undefined) return false;
    const known = this.#verdicts.get(path);
    if (known?.version === version) return known.isSecret;
    const isSecret = this.#inspect(path);
    this.#verdicts.set(path, { version, isSecret });
    return isSecret;
  }

  /** For a file that stays in sight whatever it holds, such as a toolchain's settings. */
  redactPasswordsIn(path: string): void {
    const version = versionOf(path);
    if (version === undefined || this.#verdicts.get(path)?.version === version) return;
    const secrets = this.#secretsIn(path);
    // Elsewhere, a plain word after `token =` is more likely code than a password.
    const isSettings = SETTINGS_FORMAT.test(path);
    this.#parts.redactFromNowOn(secrets.filter(({ isDistinctive }) => isDistinctive || isSettings));
    this.#verdicts.set(path, { version, isSecret: false });
  }

  /** For a secret file that a command is about to be given. It stays secret. */
  redactSecretsOf(path: string): void {
    this.#parts.redactFromNowOn(this.#secretsIn(path).filter(({ isDistinctive }) => isDistinctive));
  }

  #isHarmlessDespiteName(path: string): boolean {
    const isTracked = () => this.#tracked.untrackedAmong([path]).length === 0;
    const mayBeHarmless = this.#parts.made(path) || (speaksOfSecrets(basename(path)) && isTracked());
    if (!mayBeHarmless || versionOf(path) === undefined) return false;
    return !this.#secretsIn(path).some(({ isDistinctive }) => isDistinctive);
  }

  #inspect(path: string): boolean {
    const name = basename(path);
    const isNeeded = isBuildSetting(name) || SHELL_PROFILE.test(name) || isCode(name) || PROSE.has(endingOf(name));
    // Hiding a file takes a new sandbox, which would stop the very job that may have written it.
    const isNew = (statSync(path, { throwIfNoEntry: false })?.birthtimeMs ?? 0) > this.#startedAt;
    if (isNeeded || isNew) {
      this.redactPasswordsIn(path);
      return false;
    }
    const found = this.#secretsIn(path).filter(({ isDistinctive }) => isDistinctive);
    if (found.some(({ isGuess }) => !isGuess)) return true;
    this.#parts.redactFromNowOn(found);
    return false;
  }

  #secretsIn(path: string): FoundSecret[] {
    const text = versionOf(path) === undefined ? '' : smallText(path);
    if (text.includes('\0')) return [];
    const whole = text.trim();
    if (namesItsContent(path) && ONE_WORD.test(whole) && isPassword(whole)) return [asSecret(whole)];
    return findSecrets(text, isCode(path) || text.startsWith('#!') ? 'code' : 'settings');
  }
}

/** Undefined unless it is a small file. */
function versionOf(path: string): number | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= LARGEST ? stats.ctimeMs : undefined;
  } catch {
    return undefined;
  }
}
