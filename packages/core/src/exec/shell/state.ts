// Every command runs in a fresh bash. What persists between them is this data: a script restores it before the
// command, and an exit trap saves it after.
import { constants, readFileSync, unlink } from 'node:fs';
import { shellQuote } from '../../base/shell-quote.ts';

export interface ShellState {
  cwd: string;
  /** How the environment differs from the one that bash starts with. Null is unset. */
  exports: Record<string, string | null>;
  /** The variables that are not exported, each as `declare -p` prints it. */
  variables: Record<string, string>;
  /** As `declare -f` prints them. */
  functions: string;
}

/** Variables that describe one process, not the session. */
const TRANSIENT = /^(_|SHLVL|PWD|TERM|COLUMNS|LINES|SHELLOPTS|BASHOPTS|TARN_JOB_\w+)$/;
/** The variables that bash sets itself, or that would change how the next command is read, as the alternatives of a glob. */
const OWN_VARIABLES =
  '_|__tarn_*|BASH|BASH_*|BASHOPTS|BASHPID|COMP_*|COPROC*|DIRSTACK|EPOCH*|EUID|FUNCNAME|GROUPS|HISTCMD|HOSTNAME|HOSTTYPE|IFS|LINENO|MACHTYPE|OPTERR|OPTIND|OSTYPE|PIPESTATUS|POSIXLY_CORRECT|PPID|PS4|RANDOM|SECONDS|SHELL|SHELLOPTS|SRANDOM|UID';
const DECLARATION = /^declare -\S+ (\w+)/;
/** Every later command would pay for reading a larger one. */
const VARIABLE_CHARS = 2 ** 20;
const NAME = /^[A-Za-z_]\w*$/;

/**
 * The text for `bash -c`. The command comes from a file, so that `pkill -f` cannot match the shell's own arguments,
 * and this is one line, so that bash's messages number the command's lines from 1.
 */
export const BOOT =
  '. "$1"; set --; eval "$__tarn_command"; { __tarn_status=$?; __tarn_save; exit $__tarn_status; } 2>/dev/null';

/** Uses builtins alone, since a fork would double the cost of a step. The trap covers `exit`, `set -e` and TERM. */
const saver = (path: string) => `__tarn_save() {
  set +aeuxC; unset -f __tarn_save; __tarn_save() { :; }
  local IFS=$' \\t\\n' __tarn_name __tarn_exported __tarn_all __tarn_pairs=()
  {
    builtin compgen -e; builtin printf '\\0'; builtin shopt -s extglob; builtin compgen -v -X '@(${OWN_VARIABLES})'
    { builtin read -rd '' __tarn_exported; builtin read -rd '' __tarn_all; } <${shellQuote(path)}
    for __tarn_name in $__tarn_exported; do __tarn_pairs+=("$__tarn_name=\${!__tarn_name}"); done
    builtin printf '\\0%s\\0' "$PWD"; builtin declare -f
    __tarn_exported=$'\\n'$__tarn_exported$'\\n'
    for __tarn_name in $__tarn_all; do
      [[ $__tarn_exported == *$'\\n'$__tarn_name$'\\n'* ]] || { builtin printf '\\0'; builtin declare -p $__tarn_name; }
    done
    builtin printf '\\0%s' "\${__tarn_pairs[@]}" end
  } >${shellQuote(path)}
}
trap '{ __tarn_save; } 2>/dev/null' EXIT`;

/** The script that BOOT reads. */
export function commandScript(command: string, state: ShellState, saveTo?: string): string {
  return [
    `cd -- ${shellQuote(state.cwd)} || exit`,
    ...Object.entries(state.exports).map(([name, value]) =>
      value === null ? `unset -v ${name}` : `export ${name}=${shellQuote(value)}`,
    ),
    ...Object.values(state.variables),
    `__tarn_command=${shellQuote(command)}`,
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
    const saved = readFileSync(path, { encoding: 'utf8', flag });
    const [_exportedNames, _allNames, cwd, functions = '', ...entries] = saved.split('\0');
    if (!cwd || entries.pop() !== 'end') return undefined;
    const env = new Map<string, string>();
    const variables: ShellState['variables'] = {};
    for (const entry of entries) {
      const declared = DECLARATION.exec(entry)?.[1];
      const equals = entry.indexOf('=');
      if (!declared) env.set(entry.slice(0, equals), entry.slice(equals + 1));
      else if (!TRANSIENT.test(declared) && entry.length <= VARIABLE_CHARS) variables[declared] = entry.trimEnd();
    }
    const names = [...new Set([...Object.keys(inherited), ...env.keys()])].filter(
      (name) => NAME.test(name) && !TRANSIENT.test(name),
    );
    return {
      cwd,
      exports: Object.fromEntries(
        names.filter((name) => env.get(name) !== inherited[name]).map((name) => [name, env.get(name) ?? null]),
      ),
      variables,
      functions: functions.replace(/^__tarn_save \(\) \n\{ \n.*\n\}\n/m, ''),
    };
  } catch {
    return undefined;
  } finally {
    discard(path);
  }
}

function differences<Value>(a: Record<string, Value>, b: Record<string, Value>): string[] {
  return Object.keys({ ...a, ...b }).filter((name) => name !== 'OLDPWD' && a[name] !== b[name]);
}

/** Whether two states give some variable different values. */
export function differs(a: ShellState, b: ShellState): boolean {
  return differences(a.exports, b.exports).length > 0 || differences(a.variables, b.variables).length > 0;
}

function withChanges<Values extends Record<string, unknown>>(own: Values, before: Values, after: Values): Values {
  const kept = { ...own };
  for (const name of differences(before, after)) delete kept[name];
  return { ...after, ...kept };
}

/** The sandbox's state once a command outside it has gone from `before` to `after`. Nothing is carried the other way. */
export function carriedInside(inside: ShellState, before: ShellState, after: ShellState): ShellState {
  return {
    cwd: after.cwd,
    exports: withChanges(inside.exports, before.exports, after.exports),
    variables: withChanges(inside.variables, before.variables, after.variables),
    functions: inside.functions === before.functions ? after.functions : inside.functions,
  };
}
