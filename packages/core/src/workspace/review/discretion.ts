// Keeps secrets out of diffs that are read outside their session, and that may be passed on to others.
import { basename } from 'node:path';
import type { Env } from '../../base/env.ts';
import { realPath } from '../../base/paths.ts';
import { KnownKeys, type Redact } from '../../base/redact.ts';
import { type NetChange, textOf } from '../checkpoints/account.ts';
import { absolutePath } from '../checkpoints/paths.ts';
import { loadSnapshot } from '../checkpoints/snapshot.ts';
import type { Store } from '../checkpoints/store/store.ts';
import type { Version } from '../checkpoints/version.ts';
import { toText } from '../edit/bytes.ts';
import { mayHoldSecrets, SecretFiles } from '../secrets/files.ts';
import { findSecrets } from '../secrets/find.ts';
import { isCredential, isSecretFile } from '../secrets/names.ts';
import { secretVariables } from '../secrets/variables.ts';

interface Parts {
  store: Store;
  root: string;
  home: string;
  git: string | undefined;
  env: Env;
  /** The keys in the user's configuration. */
  keys: readonly string[];
}

export class Discretion {
  readonly redact: Redact;
  readonly #parts: Parts;
  readonly #keys: KnownKeys;
  readonly #files: SecretFiles;
  /** The references of the snapshots and contents that have been searched. */
  readonly #searched = new Set<string>();
  /** Where secret files lead, since a link can give a secret a harmless name. */
  readonly #linkTargets = new Set<string>();

  constructor(parts: Parts) {
    const { env, keys, git } = parts;
    this.#parts = parts;
    this.#keys = new KnownKeys([...keys, ...secretVariables(env).map((name) => env[name] ?? '')]);
    this.#files = new SecretFiles({ git: () => git, made: () => false, redactFromNowOn: this.#keys.addSecrets });
    this.redact = this.#keys.redact;
  }

  /** A command can copy a value out of a secret file to a place where nothing marks it as a secret. */
  learnFromSnapshot(ref: string): void {
    if (this.#searched.has(ref)) return;
    this.#searched.add(ref);
    for (const [path, { version }] of loadSnapshot(this.#parts.store, ref)?.tree.entries() ?? []) {
      const absolute = absolutePath(this.#parts.root, path);
      if (!isSecretFile(absolute)) continue;
      this.#search(path, version);
      this.#files.redactSecretsOf(absolute);
      if (version.type === 'link') this.#linkTargets.add(realPath(absolute));
    }
  }

  learnFromChange({ path, from = path, before, after }: NetChange): void {
    this.#search(from, before);
    this.#search(path, after);
  }

  /** Whether none of a file's lines may be shown. */
  isSecret(path: string): boolean {
    const absolute = absolutePath(this.#parts.root, path);
    return (
      this.#linkTargets.has(absolute) || isCredential(absolute, this.#parts.home) || this.#files.isSecret(absolute)
    );
  }

  #search(path: string, version: Version | undefined): void {
    if (version?.type !== 'file') return;
    const kind = mayHoldSecrets(basename(path)) ? 'settings' : 'code';
    if (this.#searched.has(`${kind} ${version.ref}`)) return;
    this.#searched.add(`${kind} ${version.ref}`);
    const secrets = findSecrets(toText(textOf(this.#parts.store, version) ?? ''), kind);
    this.#keys.addSecrets(secrets.filter(({ isDistinctive }) => isDistinctive));
  }
}
