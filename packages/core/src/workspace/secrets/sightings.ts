// Tarn cannot read every file for secrets beforehand. So when a tool shows something that looks like one, it looks
// for the files that this came from, however large or deep they are.
import { resolve } from 'node:path';
import type { Secret } from '../../base/redact.ts';
import { TEST_PATH } from '../../base/test-paths.ts';
import type { Workspace } from '../workspace.ts';
import { isCode, type SecretFiles } from './files.ts';
import { findSecrets, looksRandom } from './find.ts';

/** More at once are data, or a scanner's test cases. */
const MOST_SUSPECTS = 500;
/** As in `token = tokens[0]`. Such code is common, and each suspect costs a search. */
const EXPRESSION = /^[\w.]+[([]/;
const SEARCH_FLAGS = ['--no-ignore', '--fixed-strings', '--only-matching', '--with-filename', '--max-filesize=100M'];
const WITHOUT_DEPENDENCIES = ['--glob=!node_modules', '--glob=!site-packages'];
/** Words, each with at most a small number, as in "float64" and "todo-app-v2". */
const WORDS = /^(?:(?:[A-Z]?[a-z]{1,12}|[A-Z]{1,12})\d{0,3}(?:[\W_]|$))+$/;
/** People choose the values of these. A token or a key is issued by a machine, and never consists of words. */
const CHOSEN_BY_A_PERSON = /pass|pwd|secret|:\/\//i;
/** The passwords that tests make up are shorter, and a service's real key is longer. */
const SHORTEST_IN_A_TEST = 20;

/** What looks like a secret in a text, wherever it came from. */
export const suspectsIn = (text: string): Secret[] =>
  findSecrets(text, 'settings').filter(
    ({ value, isDistinctive }) => isDistinctive && looksRandom(value) && !EXPRESSION.test(value),
  );

/** Source code is often untracked, as in a new project. Replacing one of its ordinary values would garble it. */
function isOrdinaryCode({ value, setting }: Secret, file: string): boolean {
  if (!isCode(file)) return false;
  if (TEST_PATH.test(file) && value.length < SHORTEST_IN_A_TEST) return true;
  return WORDS.test(value) && !CHOSEN_BY_A_PERSON.test(setting.replace(value, ''));
}

interface SightingsParts {
  workspace: Workspace;
  secretFiles: SecretFiles;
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

  /** Has the secrets in this output redacted, if they come from the user's private files. */
  async inspect(output: string, signal: AbortSignal): Promise<void> {
    const { workspace, isInConversation, redactFromNowOn } = this.#parts;
    const suspects = this.#newSuspectsIn(output);
    if (!suspects.length) return;
    const filesByValue = await this.#filesWith(suspects, signal).catch(() => undefined);
    // The output is recorded even if the search was interrupted, or failed.
    if (!filesByValue) return redactFromNowOn(suspects);
    const arePrivate = this.#privacyTest([...filesByValue.values()].flatMap((files) => [...files]));
    const literals = new Set(findSecrets(output, 'code').map(({ value }) => value));

    for (const suspect of suspects) {
      const files = [...(filesByValue.get(suspect.value) ?? [])];
      const isNameInCode = !literals.has(suspect.value) && files.some(isCode);
      const isOrdinary = isNameInCode || files.some((path) => isOrdinaryCode(suspect, workspace.display(path)));
      if (arePrivate(files) && !isOrdinary && !isInConversation(suspect.value)) redactFromNowOn([suspect]);
      else this.#harmless.add(suspect.value);
    }
  }

  /**
   * Gives a test for the files that hold one value: one must be the user's own, and none tracked or open to the model.
   * The others can be the agent's, since a backup or a build copies a secret.
   */
  #privacyTest(allFiles: string[]): (files: string[]) => boolean {
    const { secretFiles, isOpenToModel } = this.#parts;
    const closed = [...new Set(allFiles)].filter((path) => !isOpenToModel(path));
    const untracked = new Set(secretFiles.untrackedAmong(closed));
    const usersOwn = new Set(secretFiles.privateAmong([...untracked]));
    return (files) => files.some((path) => usersOwn.has(path)) && files.every((path) => untracked.has(path));
  }

  #newSuspectsIn(output: string): Secret[] {
    const { redact, isHomeOrRoot } = this.#parts.workspace;
    // A whole home folder is too large to search.
    if (isHomeOrRoot) return [];
    const isNew = ({ value }: Secret) => !this.#harmless.has(value) && redact(value) === value;
    return suspectsIn(output).filter(isNew).slice(0, MOST_SUSPECTS);
  }

  async #filesWith(suspects: Secret[], signal: AbortSignal): Promise<Map<string, Set<string>>> {
    const { workspace } = this.#parts;
    const { rg } = await import('../search/rg.ts');
    // Where one value is the start of another, ripgrep reports the one that it was given first.
    const values = suspects.map(({ value }) => value).sort((a, b) => b.length - a.length);
    // Other users could see them among the arguments.
    const args = [...SEARCH_FLAGS, ...WITHOUT_DEPENDENCIES, '--file=-'];
    const filesByValue = new Map(values.map((value) => [value, new Set<string>()]));
    await rg(workspace, { targets: [...workspace.folders], args, input: values.join('\n'), signal }, (file, match) => {
      filesByValue.get(match.toString())?.add(resolve(workspace.root, file));
      return true;
    });
    return filesByValue;
  }
}
