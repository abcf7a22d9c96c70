// Every command runs in a fresh bash. What persists between them is this data: a script restores it before the
// command, and an exit trap saves it after.
import { constants, readFileSync, unlink } from 'node:fs';

export interface ShellState {
  cwd: string;
  /** How the environment differs from the one that bash starts with. Null is unset. */
  exports: Record<string, string | null>;
  /** As `declare -f` prints them. */
  functions: string;
}

/** Variables that describe one process, not the session. */
const TRANSIENT = /^(_|SHLVL|PWD|TERM|COLUMNS|LINES|SHELLOPTS|BASHOPTS|TARN_JOB_\w+)$/;
const NAME = /^[A-Za-z_]\w*$/;

/**
 * The text for `bash -c`. The command comes from a file, so that `pkill -f` cannot match the shell's own arguments,
 * and this is one line, so that bash's messages number the command's lines from 1.
 */
export const BOOT =
  '. "$1"; set --; eval "$__tarn_command"; { __tarn_status=$?; __tarn_save; exit $__tarn_status; } 2>/dev/null';

export const quote = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;

/** Uses builtins alone, since a fork would double the cost of a step. The trap covers `exit`, `set -e` and TERM. */
const saver = (path: string) => `__tarn_save() {
  set +aeuxC; unset -f __tarn_save; __tarn_save() { :; }
  local IFS=$' \\t\\n' __tarn_name __tarn_pairs=()
  [[ \${_OLD_VIRTUAL_PATH-} ]] && export _OLD_VIRTUAL_PATH # what a Python venv's deactivate restores
  {
    builtin compgen -e; builtin read -rd '' __tarn_name <${quote(path)}
    for __tarn_name in $__tarn_name; do __tarn_pairs+=("$__tarn_name=\${!__tarn_name}"); done
    builtin printf '\\0%s\\0' "$PWD"; builtin declare -f; builtin printf '\\0%s' "\${__tarn_pairs[@]}" end
  } >${quote(path)}
}
trap '{ __tarn_save; } 2>/dev/null' EXIT`;

/** The script that BOOT reads. */
export function commandScript(command: string, state: ShellState, saveTo?: string): string {
  return [
    `cd -- ${quote(state.cwd)} || exit`,
    ...Object.entries(state.exports).map(([name, value]) =>
      value === null ? `unset -v ${name}` : `export ${name}=${quote(value)}`,
    ),
    `__tarn_command=${quote(command)}`,
    // Functions such as nvm's parse only with extglob.
    state.functions && `shopt -s extglob\n${state.functions}\nshopt -u extglob`,
    saveTo ? saver(saveTo) : '__tarn_save() { :; }',
  ].join('\n');
}

/** No step waits for this. Whatever stays goes with the shell's folder. */
export const discard = (path: string): void => void setImmediate(unlink, path, () => {});

/** `inherited` is what the command would have had with no state. Undefined if the shell was killed or replaced. */
export function takeSavedState(path: string, inherited: Record<string, string>): ShellState | undefined {
  try {
    // The command can have put anything there.
    const flag = (constants.O_NOFOLLOW | constants.O_NONBLOCK) as unknown as string;
    const [_names, cwd, functions = '', ...variables] = readFileSync(path, { encoding: 'utf8', flag }).split('\0');
    if (!cwd || variables.pop() !== 'end') return undefined;
    const env = new Map(variables.map((pair) => [pair.slice(0, pair.indexOf('=')), pair.slice(pair.indexOf('=') + 1)]));
    const names = [...new Set([...Object.keys(inherited), ...env.keys()])].filter(
      (name) => NAME.test(name) && !TRANSIENT.test(name),
    );
    return {
      cwd,
      exports: Object.fromEntries(
        names.filter((name) => env.get(name) !== inherited[name]).map((name) => [name, env.get(name) ?? null]),
      ),
      functions: functions.replace(/^__tarn_save \(\) \n\{ \n.*\n\}\n/m, ''),
    };
  } catch {
    return undefined;
  } finally {
    discard(path);
  }
}
