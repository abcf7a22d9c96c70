// The functions of the user's shell profile, such as nvm's. Reading a profile can take a second, so it is read only
// once a command may call one of them.
import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Env } from '../../base/env.ts';
import { isUnder, realPath } from '../../base/paths.ts';
import { programsIn } from '../../base/programs-in.ts';
import { smallText } from '../../base/read-text.ts';
import { isSecretVariable } from '../../workspace/secrets/variables.ts';

const BUILTINS = new Set(
  `. : [ alias break builtin case cd command continue declare do done echo elif else esac eval exec exit export false fi for
  function if jobs kill let local popd printf pushd pwd read return set shift shopt source test then time trap true type
  ulimit umask unset until wait while`.split(/\s+/),
);
const LONGEST_WAIT_MS = 10_000;
/** What an interactive shell sets for its prompt, history and completion. */
const FOR_TYPING = /^(_$|BASH|COMP|HIST|PS\d|PROMPT_|PIPESTATUS|LS_COLORS|OLDPWD|COLUMNS|LINES|FUNCNAME|__tarn_)/;

/** Prints each new variable and then all functions, with a NUL before each. */
const CAPTURE = `
__tarn_before=" $(echo $(compgen -v)) "
for __tarn_file; do . "$__tarn_file"; done </dev/null >/dev/null 2>&1
for __tarn_name in $(compgen -v); do
  [[ $__tarn_before == *" $__tarn_name "* ]] || { builtin printf '\\0'; builtin declare -p "$__tarn_name"; }
done
builtin printf '\\0'; builtin declare -f`;

/** What to run before a command so that it has the profile's functions. */
interface Definitions {
  names: Set<string>;
  script: string;
}

function parse(output: string): Definitions {
  const [, ...parts] = output.split('\0');
  const functions = parts.pop() ?? '';
  const variables = parts.filter((declaration) => {
    const [, name = '_', value = ''] = /^declare -\S+ (\w+)(?:="?(.*?)"?\n$)?/s.exec(declaration) ?? [];
    return !FOR_TYPING.test(name) && !isSecretVariable(name, value);
  });
  return {
    names: new Set(functions.match(/^\S+(?= \(\) $)/gm)),
    script: variables.join('') + functions,
  };
}

export class Profile {
  readonly #env: Env;
  readonly #files: string[];
  readonly #text: string;
  #definitions: Promise<Definitions> | undefined;

  constructor(env: Env) {
    const home = env.HOME ?? '/nonexistent';
    const login = ['.bash_profile', '.profile'].map((name) => join(home, name)).find((path) => existsSync(path));
    // Tools write the same few lines into .zshrc as into .bashrc. What bash does not understand there is passed over.
    const interactive = basename(env.SHELL ?? '') === 'zsh' ? ['.bashrc', '.zshrc'] : ['.bashrc'];
    this.#env = env;
    this.#files = [...(login ? [login] : []), ...interactive.map((name) => join(home, name))].filter((path) =>
      existsSync(path),
    );
    this.#text = this.#files.map(smallText).join('\n');
  }

  liesIn(folder: string): boolean {
    return this.#files.some((file) => isUnder(realPath(file), folder));
  }

  /**
   * The script that defines the profile's functions, if the command calls one that `isDefined` does not know.
   * `prefix` confines the shell that reads the profile.
   */
  async scriptFor(command: string, isDefined: (name: string) => boolean, prefix: string[] = []): Promise<string> {
    if (!this.#files.length) return '';
    const called = programsIn(command).filter(
      (name) => !BUILTINS.has(name) && !isDefined(name) && this.#mayDefine(name),
    );
    if (!called.length) return '';
    this.#definitions ??= this.#read(prefix);
    const { names, script } = await this.#definitions;
    return called.some((name) => names.has(name)) ? script : '';
  }

  /** A function either has a name of its own, or wraps a tool that the profile sets up, as with conda. */
  #mayDefine(name: string): boolean {
    const isIn = (folder: string) => existsSync(join(folder, name));
    if (['/usr/bin', '/bin'].some(isIn)) return false;
    return this.#text.includes(name) || !this.#env.PATH?.split(':').some(isIn);
  }

  /** With -i, since a profile usually returns at once in any other shell. */
  #read(prefix: string[]): Promise<Definitions> {
    const [program = '', ...args] = [...prefix, 'bash', '--norc', '-ic', CAPTURE, 'bash', ...this.#files];
    // Being detached, it cannot take the user's terminal.
    const child = spawn(program, args, {
      env: this.#env,
      cwd: '/',
      detached: true,
      stdio: ['ignore', 'pipe', 'ignore'],
      timeout: LONGEST_WAIT_MS,
      killSignal: 'SIGKILL',
    });
    let output = '';
    child.stdout.setEncoding('utf8').on('data', (text) => (output += text));
    return new Promise((resolve) => {
      child.on('error', () => resolve(parse('')));
      child.on('close', (code) => resolve(parse(code === 0 ? output : '')));
    });
  }
}
