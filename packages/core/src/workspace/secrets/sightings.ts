// When a tool shows something that may be a secret, Tarn looks for the files that hold it, however large or deep they
// are. Whether it is the user's secret depends on those.
import { resolve } from 'node:path';
import { asSecret, type Secret } from '../../base/redact.ts';
import { TEST_PATH } from '../../base/test-paths.ts';
import type { Workspace } from '../workspace.ts';
import { encodedPartsOf } from './encoded.ts';
import { isCode, type SecretFiles } from './files.ts';
import { findSecrets } from './find.ts';
import type { StoredValues } from './stored-values.ts';
import { mayHoldBareValue, suspectsIn } from './suspects.ts';

/** More at once are data, or a scanner's test cases. */
const MOST_SUSPECTS = 500;
const SEARCH_FLAGS = ['--no-ignore', '--fixed-strings', '--only-matching', '--with-filename', '--max-filesize=100M'];
const WITHOUT_DEPENDENCIES = ['--glob=!node_modules', '--glob=!site-packages'];
/** Words, each with at most a small number, as in "float64" and "todo-app-v2". */
const WORDS = /^(?:(?:[A-Z]?[a-z]{1,12}|[A-Z]{1,12})\d{0,3}(?:[\W_]|$))+$/;
/** People choose the values of these. A token or a key is issued by a machine, and never consists of words. */
const CHOSEN_BY_A_PERSON = /pass|pwd|secret|:\/\//i;
/** The passwords that tests make up are shorter, and a service's real key is longer. */
const SHORTEST_IN_A_TEST = 20;

/** Source code is often untracked, as in a new project. Replacing one of its ordinary values would garble it. */
function isOrdinaryCode({ value, setting }: Secret, file: string): boolean {
  if (!isCode(file)) return false;
  if (TEST_PATH.test(file) && value.length < SHORTEST_IN_A_TEST) return true;
  return WORDS.test(value) && !CHOSEN_BY_A_PERSON.test(setting.replace(value, ''));
}

interface SightingsParts {
  workspace: Workspace;
  secretFiles: SecretFiles;
  storedValues: StoredValues;
  /** The passwords and tokens in the variables that commands do not get. */
  withheldValues(): Secret[];
  /** Whether the user has let the model read this file, secrets and all. */
  isOpenToModel(path: string): boolean;
  isInConversation(text: string): boolean;
  redactFromNowOn(secrets: Secret[]): void;
}

export class Sightings {
  readonly #parts: SightingsParts;
  /** The values that have turned out to be no secrets. */
  readonly #harmless = new Set<string>();

  constructor(parts: SightingsParts) {
    this.#parts = parts;
  }

  /** Has the secrets in this output redacted, plain or encoded, if they are the user's. */
  async inspect(output: string, signal: AbortSignal): Promise<void> {
    const { workspace, redactFromNowOn } = this.#parts;
    const parts = encodedPartsOf(output);
    const text = [output, ...parts.map(({ decoded }) => decoded)].join('\n');
    if (workspace.isHomeOrRoot) this.#redactUntraced(text);
    else await this.#trace(text, signal);
    const revealing = parts.filter(({ decoded }) => workspace.redact(decoded) !== decoded);
    redactFromNowOn(revealing.map(({ encoded }) => asSecret(encoded)));
  }

  /** A whole home folder is too large to search, so there whatever looks like a secret counts as one. */
  #redactUntraced(text: string): void {
    const { isInConversation, redactFromNowOn } = this.#parts;
    const suspects = this.#newAmong([...this.#ofVariablesIn(text), ...suspectsIn(text)]);
    redactFromNowOn(suspects.filter(({ value }) => !isInConversation(value)));
  }

  #ofVariablesIn(text: string): Secret[] {
    return this.#parts.withheldValues().filter(({ value }) => text.includes(value));
  }

  async #trace(text: string, signal: AbortSignal): Promise<void> {
    const { workspace, storedValues, isInConversation, redactFromNowOn } = this.#parts;
    const ofVariables = this.#ofVariablesIn(text);
    const stored = mayHoldBareValue(text) ? await storedValues.foundIn(text) : [];
    const suspects = this.#newAmong([...ofVariables, ...stored, ...suspectsIn(text)]);
    if (!suspects.length) return;
    const filesByValue = await this.#filesWith(suspects, signal).catch(() => undefined);
    // The output is recorded even if the search was interrupted, or failed.
    if (!filesByValue) return redactFromNowOn(suspects);
    const { isUsersOwn, isUntracked } = this.#classify([...filesByValue.values()].flatMap((files) => [...files]));
    const asWritten = [text, ...stored.map(({ setting }) => setting)].join('\n');
    const literals = new Set(findSecrets(asWritten, 'code').map(({ value }) => value));

    for (const suspect of suspects) {
      const files = [...(filesByValue.get(suspect.value) ?? [])];
      const isNameInCode = !literals.has(suspect.value) && files.some(isCode);
      const isOrdinary = isNameInCode || files.some((path) => isOrdinaryCode(suspect, workspace.display(path)));
      // The other files that hold it can be the agent's, since a backup or a build copies a secret.
      const isUsers = ofVariables.includes(suspect) || (files.some(isUsersOwn) && !isOrdinary);
      if (isUsers && files.every(isUntracked) && !isInConversation(suspect.value)) redactFromNowOn([suspect]);
      else this.#harmless.add(suspect.value);
    }
  }

  /** A file that is open to the model is neither. */
  #classify(files: string[]): Record<'isUsersOwn' | 'isUntracked', (path: string) => boolean> {
    const { secretFiles, isOpenToModel } = this.#parts;
    const closed = [...new Set(files)].filter((path) => !isOpenToModel(path));
    const untracked = new Set(secretFiles.untrackedAmong(closed));
    const usersOwn = new Set(secretFiles.privateAmong([...untracked]));
    return { isUsersOwn: (path) => usersOwn.has(path), isUntracked: (path) => untracked.has(path) };
  }

  #newAmong(suspects: Secret[]): Secret[] {
    const { redact } = this.#parts.workspace;
    const isNew = ({ value }: Secret) => !this.#harmless.has(value) && redact(value) === value;
    return suspects.filter(isNew).slice(0, MOST_SUSPECTS);
  }

  async #filesWith(suspects: Secret[], signal: AbortSignal): Promise<Map<string, Set<string>>> {
    const { workspace } = this.#parts;
    const { rg } = await import('../search/rg.ts');
    // Where one value lies within another, ripgrep reports only one. So the longer goes first, and counts for both.
    const values = suspects.map(({ value }) => value).sort((a, b) => b.length - a.length);
    // Other users could see them among the arguments.
    const args = [...SEARCH_FLAGS, ...WITHOUT_DEPENDENCIES, '--file=-'];
    const filesByValue = new Map(values.map((value) => [value, new Set<string>()]));
    await rg(workspace, { targets: [...workspace.folders], args, input: values.join('\n'), signal }, (file, match) => {
      filesByValue.get(match.toString())?.add(resolve(workspace.root, file));
      return true;
    });
    const filesAround = (value: string) =>
      [...filesByValue].flatMap(([each, files]) => (each.includes(value) ? [...files] : []));
    return new Map(values.map((value) => [value, new Set(filesAround(value))]));
  }
}
