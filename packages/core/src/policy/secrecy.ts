// Keeps secrets, and what rules forbid reading, out of all that Tarn itself shows the model.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram } from '../base/find-program.ts';
import { realPath } from '../base/paths.ts';
import type { Secret } from '../base/redact.ts';
import type { Settings } from '../config/settings.ts';
import { SecretFiles } from '../workspace/secrets/files.ts';
import { Sightings } from '../workspace/secrets/sightings.ts';
import { StoredValues } from '../workspace/secrets/stored-values.ts';
import { withoutSuspects } from '../workspace/secrets/suspects.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { isAllowedByName, isSecret } from './judge-path.ts';
import type { Policy } from './verdict.ts';

export interface SecrecyOptions {
  settings: Settings;
  workspace: Workspace;
  redactFromNowOn(secrets: Secret[]): void;
  /** Whether the agent itself made this file. */
  made(path: string): boolean;
  /** Whether a text stands in the conversation, if there is one. Hiding such a text would protect nothing. */
  isInConversation?(text: string): boolean;
}

interface SecrecyParts extends SecrecyOptions {
  policy(): Policy;
  /** The passwords and tokens in the variables that commands do not get. */
  withheldValues(): Secret[];
}

export class Secrecy {
  readonly files: SecretFiles;
  readonly #policy: () => Policy;
  readonly #sightings: Sightings;
  readonly #storedValues: StoredValues;
  /** The secret files that the user has let the model read. */
  readonly #opened = new Set<string>();
  /** Where the project's .env files lead, since a link can give a secret a harmless name. */
  readonly #envFiles: string[];

  constructor(parts: SecrecyParts) {
    const {
      settings,
      workspace,
      policy,
      made,
      withheldValues,
      isInConversation = () => false,
      redactFromNowOn,
    } = parts;
    const git = () => findProgram('git', settings.env, workspace.root);
    this.#policy = policy;
    this.#envFiles = ['.env', '.env.local']
      .map((name) => join(workspace.root, name))
      .filter(existsSync)
      .map(realPath);
    this.files = new SecretFiles({ git, made, redactFromNowOn });
    this.#storedValues = new StoredValues({ workspace, secretFiles: this.files, git });
    this.#sightings = new Sightings({
      workspace,
      secretFiles: this.files,
      storedValues: this.#storedValues,
      withheldValues,
      isOpenToModel: (path) => this.#opened.has(path) || isAllowedByName(policy(), 'read', path),
      isInConversation,
      redactFromNowOn,
    });
  }

  get #hidesSecrets(): boolean {
    return this.#policy().mode !== 'full';
  }

  /** For a secret file that the user has let the model read. */
  open(path: string): void {
    this.#opened.add(path);
  }

  /** Whether a search must pass over this absolute path. */
  conceals(path: string): boolean {
    return this.concealedAmong([path]).length > 0;
  }

  /** The same for many paths, with the rules compiled and git asked only once. */
  concealedAmong(paths: string[]): string[] {
    const policy = this.#policy();
    const isDenied = policy.rules.pathTest('deny', 'read');
    const isAsked = policy.rules.pathTest('ask', 'read');
    const hidesSecrets = this.#hidesSecrets;
    if (hidesSecrets) this.files.expect(paths);
    const isHidden = (path: string) => hidesSecrets && (isSecret(policy, path) || this.#envFiles.includes(path));
    return paths.filter((path) => isDenied(path) || isAsked(path) || isHidden(path));
  }

  /** Call before a tool's output is recorded. */
  async redactSecretsIn(output: string, signal: AbortSignal): Promise<void> {
    if (this.#hidesSecrets) await this.#sightings.inspect(output, signal);
  }

  /** For the output of a call that still runs. */
  withoutLikelySecrets(output: string): string {
    return this.#hidesSecrets ? withoutSuspects(output) : output;
  }

  /** Starts the search that the turn's first output would otherwise wait for. */
  collectValuesAhead(): void {
    if (this.#hidesSecrets && !this.#policy().workspace.isHomeOrRoot) this.#storedValues.collect();
  }

  /** For a file of the workspace that may have changed. */
  doubt(path: string): void {
    this.#storedValues.doubt(path);
  }

  /** The user may change any file before the next turn. */
  endTurn(): void {
    this.#storedValues.expire();
    this.files.endTurn();
  }

  close(): void {
    this.#storedValues.close();
  }
}
