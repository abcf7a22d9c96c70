// Evidence that tools make a folder again. Its name alone is none: `out` can hold a trained model.
import { basename, dirname } from 'node:path';
import { smallText } from '../../base/read-text.ts';
import { statOf } from './paths.ts';

/** From the Cache Directory Tagging Specification. */
const CACHE_SIGNATURE = 'Signature: 8a477f597d28d172789f06886806bc55';

export interface Listing {
  absolute: string;
  names: string[];
}

export function isBytecodeCache({ absolute, names }: Listing): boolean {
  return basename(absolute) === '__pycache__' && names.every((name) => name.endsWith('.pyc'));
}

/** People also make an environment in the folder of their code, which is then no longer only an environment. */
function isPythonEnvironment(names: string[]): boolean {
  const usual = /^(bin|lib|lib64|include|share|etc|man|pyvenv\.cfg|CACHEDIR\.TAG|\.gitignore|\.lock|\.DS_Store)$/i;
  return names.every((name) => usual.test(name));
}

export function isRegenerated({ absolute, names }: Listing): boolean {
  if (basename(absolute) === 'node_modules') return statOf(`${dirname(absolute)}/package.json`) !== undefined;
  if (names.includes('pyvenv.cfg')) return isPythonEnvironment(names);
  if (names.includes('conda-meta')) return statOf(`${absolute}/conda-meta/history`) !== undefined;
  // CMake can also build among the sources.
  if (names.includes('CMakeCache.txt')) return names.includes('CMakeFiles') && !names.includes('CMakeLists.txt');
  return names.includes('CACHEDIR.TAG') && smallText(`${absolute}/CACHEDIR.TAG`).startsWith(CACHE_SIGNATURE);
}

/** Whether a folder holds something from before the tool came to it. In doubt, it is kept. */
export function predatesEvidence({ absolute, names }: Listing): boolean {
  const marker = ['CMakeFiles', 'conda-meta', 'CACHEDIR.TAG'].find((name) => names.includes(name));
  if (!marker || names.includes('pyvenv.cfg')) return false;
  const birthOf = (name: string) => statOf(`${absolute}/${name}`)?.birthtimeMs ?? 0;
  const markedAt = birthOf(marker);
  return names.some((name) => birthOf(name) < markedAt);
}
