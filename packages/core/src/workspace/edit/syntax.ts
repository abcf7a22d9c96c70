// Checks that take milliseconds, and run nothing of the project's.
import { spawnSync } from 'node:child_process';
import { extname } from 'node:path';
import type { ParserPlugin } from '@babel/parser';
import type { Env } from '../../base/env.ts';
import { findProgram } from '../../base/find-program.ts';
import { oneLine } from '../../base/wording.ts';
import type { FileEdit } from '../file-context.ts';
import { decode } from '../read/encoding.ts';
import type { Workspace } from '../workspace.ts';
import { lineNumbers } from './bytes.ts';

const SIZE_LIMIT = 2 ** 19;
const PROGRAM_MS = 2000;

/** The first syntax error in a text, if it has one. */
type Check = (text: string, machine: { env: Env; workspace: Workspace }) => Promise<string | undefined>;

function script(...plugins: ParserPlugin[]): Check {
  return async (text) => {
    const { parse } = await import('@babel/parser');
    try {
      parse(text, {
        sourceType: 'unambiguous',
        allowReturnOutsideFunction: true,
        allowAwaitOutsideFunction: true,
        allowUndeclaredExports: true,
        attachComment: false,
        plugins: [...plugins, 'decorators', 'decoratorAutoAccessors', 'deprecatedImportAssert'],
      });
      return undefined;
    } catch (error) {
      return error instanceof SyntaxError ? error.message : undefined;
    }
  };
}

const json: Check = async (text) => {
  try {
    JSON.parse(text);
    return undefined;
  } catch (error) {
    const { message } = error as Error;
    const position = /at position (\d+)$/.exec(message)?.[1];
    return position ? `${message}, line ${lineNumbers(text, [Number(position)])[0]}` : message;
  }
};

const jsonWithComments: Check = async (text) => {
  const { parse, printParseErrorCode } = await import('jsonc-parser');
  const errors: Parameters<typeof parse>[1] = [];
  parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  return first && `${printParseErrorCode(first.error)} on line ${lineNumbers(text, [first.offset])[0]}`;
};

const yaml: Check = async (text) => {
  const { parseAllDocuments } = await import('yaml');
  // Helm and Jinja templates have this ending too, and are YAML only once they are filled in.
  if (/(?<!\$)\{[{%]/.test(text)) return undefined;
  return parseAllDocuments(text)
    .flatMap(({ errors }) => errors)[0]
    ?.message.split(':\n')[0];
};

/** A program that reads the text from its input, and exits with `status` if it finds a syntax error. */
function program(name: string, args: string[], status: number): Check {
  return async (input, { env, workspace }) => {
    const path = findProgram(name, env, workspace.root);
    if (!path) return undefined;
    // In the project's folder, a version manager's stand-in would obey the project's files.
    const options = { input, cwd: '/', env: { PATH: env.PATH, HOME: env.HOME }, timeout: PROGRAM_MS };
    const result = spawnSync(path, args, { ...options, encoding: 'utf8', stdio: ['pipe', 'ignore', 'pipe'] });
    if (result.status !== status) return undefined;
    // A complaint without a line's number is about something else, such as the program's own arguments.
    const complaints = result.stderr.replaceAll(`${path}: `, '').split('\n');
    return complaints.find((complaint) => /line \d|:\d+:/.test(complaint));
  };
}

const PYTHON_CHECK = `import sys
try: compile(sys.stdin.buffer.read(), 'file', 'exec', dont_inherit=True)
except SyntaxError as error:
  print('%s (line %s, by Python %d.%d)' % (error.msg, error.lineno, *sys.version_info[:2]), file=sys.stderr)
  sys.exit(3)`;

const javascript = script('jsx', 'flow');
const typescript = script('typescript');
const python = program('python3', ['-I', '-S', '-W', 'ignore', '-c', PYTHON_CHECK], 3);
const bash = program('bash', ['--norc', '-O', 'extglob', '-n'], 2);

const CHECKS: Record<string, Check> = {
  '.js': javascript,
  '.mjs': javascript,
  '.cjs': javascript,
  '.jsx': javascript,
  '.d.ts': script(['typescript', { dts: true }]),
  '.ts': typescript,
  '.mts': typescript,
  '.cts': typescript,
  '.tsx': script('typescript', 'jsx'),
  '.json': json,
  '.ipynb': json,
  '.jsonc': jsonWithComments,
  '.yaml': yaml,
  '.yml': yaml,
  '.py': python,
  '.sh': bash,
  '.bash': bash,
  '.go': program('gofmt', ['-e'], 2),
};

/** Settings such as tsconfig.json may have comments, which shows in that they had some before. */
async function checkFor({ path, before, after }: FileEdit, machine: Parameters<Check>[1]): Promise<Check | undefined> {
  const check = CHECKS[/\.d\.[cm]?ts$/.test(path) ? '.d.ts' : extname(path).toLowerCase()];
  if (check !== json) return check;
  const allowsComments = /\/([jt]sconfig[^/]*|\.vscode\/[^/]*|\.?devcontainer|\.eslintrc)\.json$/.test(path);
  const wasLenient = before && after && (await json(decode(before), machine));
  return allowsComments || wasLenient ? jsonWithComments : json;
}

/** A line for each file that the edits have broken. One that did not parse before may be in a dialect, and gets none. */
export async function syntaxWarnings(edits: FileEdit[], workspace: Workspace, env: Env): Promise<string[]> {
  const machine = { env, workspace };
  const warnings: string[] = [];
  for (const edit of edits) {
    const { before, after, change } = edit;
    if (!after?.length || after.length > SIZE_LIMIT) continue;
    const check = await checkFor(edit, machine);
    const error = await check?.(decode(after), machine);
    if (!error || (before?.length && (await check?.(decode(before), machine)))) continue;
    warnings.push(`[${change.path} was saved, but now has a syntax error: ${oneLine(error, 300)}]`);
  }
  return warnings;
}
