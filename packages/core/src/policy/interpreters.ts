// The programs that run a script.
import { basename } from 'node:path';

export const SHELLS = /^(ba|da|z|k)?sh$/;
const OTHER_INTERPRETERS = /^(source|\.|node|python[\d.]*|ruby|perl|php)$/;

/** The script and its arguments, if these words hand one to an interpreter, as `bash -e deploy.sh` does. */
export function scriptCall([program = '', ...args]: (string | undefined)[]): (string | undefined)[] | undefined {
  const name = basename(program);
  if (!SHELLS.test(name) && !OTHER_INTERPRETERS.test(name)) return undefined;
  const script = args.findIndex((arg) => !arg?.startsWith('-'));
  return script < 0 ? undefined : args.slice(script);
}
