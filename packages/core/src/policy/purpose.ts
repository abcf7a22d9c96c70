// Whether a command is run for what it prints. This is a guess from its words, and a wrong one costs only tokens or a step.
import { basename } from 'node:path';
import { type Part, parseCommand } from './parse-command.ts';

const VIEWERS = new Set(
  `cat head tail less more bat nl tac sed awk grep egrep fgrep rg ag jq yq xq cut sort uniq column paste comm diff cmp od
  xxd hexdump strings ls tree find fd du df stat file wc env printenv ps lsof ss netstat man curl http sqlite3 psql mysql
  pdftotext iconv zcat base64 objdump readelf nm journalctl`.split(/\s+/),
);
/** As in `git diff`, `docker logs`, `npm view` and `gh pr view`. */
const VIEWING_WORD =
  /^(diff|log|logs|show|status|blame|grep|list|ls|ls-files|ls-tree|cat-file|reflog|shortlog|view|info|get|describe|inspect|tree|doc|pydoc|help|freeze|outdated|why|explain|api|ps)$/;
const INTERPRETER = /^(python[\d.]*|node|deno|bun|ruby|perl|php|Rscript)$/;
const RUNS_GIVEN_CODE = /^(-[cepr]|-|--eval|--print)$/;

/** Whoever searches a program's output wants every line that is found. */
const SEARCHER = /^([ef]?grep|rg)$/;
const GLUE = /^(echo|printf|cd|cat|xargs|true)$/;

const wordsOf = ({ words }: Part) => words.map(({ value = '?' }) => value);

function shows([path = '', ...args]: string[]): boolean {
  const program = basename(path);
  const operands = args.filter((arg) => !arg.startsWith('-'));
  // A bare `cat` only passes on another program's output, and `sed -i` prints nothing.
  if (program === 'cat') return operands.length > 0;
  if (program === 'sed') return !args.some((arg) => /^-\w*i|^--in-place/.test(arg));
  if (VIEWERS.has(program) || args.includes('--help')) return true;
  if (INTERPRETER.test(program) && (!operands.length || RUNS_GIVEN_CODE.test(args[0] ?? '')))
    return !args.includes('--test');
  return !GLUE.test(program) && operands.slice(0, 2).some((word) => VIEWING_WORD.test(word));
}

/** A command that does `both` is one such as `npm test && git diff`. */
export function purposeOf(command: string): 'showing' | 'working' | 'both' {
  const { parts } = parseCommand(command);
  if (!parts.some((part) => shows(wordsOf(part)))) return 'working';
  const runs = (programs: RegExp, part: Part) => programs.test(wordsOf(part)[0] ?? '');
  const works = (part: Part) => !part.inner && !shows(wordsOf(part)) && !runs(GLUE, part);
  return parts.some(works) && !parts.some((part) => runs(SEARCHER, part)) ? 'both' : 'showing';
}
