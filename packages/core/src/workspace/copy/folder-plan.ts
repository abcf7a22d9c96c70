// Decides which folders of a project are copied. An installation (`node_modules`, or a Python environment) can be far
// larger than the project. In a large one only the scaffold is made anew, and each package is a link to the original.
import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { isUnder, realPath } from '../../base/paths.ts';
import { smallText } from '../../base/read-text.ts';
import { statOf } from '../checkpoints/paths.ts';
import { REGENERATED, walk } from '../walk.ts';

/** The folders of an installation that lead to its packages. */
const NODE_SCAFFOLD = /(^|\/)node_modules(\/(@[^/]+|\.bin|\.pnpm(\/[^/]+)?))?$/;
const PYTHON_SCAFFOLD = /(^|\/)\.venv(\/(bin|lib(64)?(\/python[^/]+(\/site-packages)?)?))?$/;
const CACHES = /\/(\.cache|\.vite[^/]*|\.tmp|__pycache__)$/;
const SMALL = { bytes: 100 * 2 ** 20, entries: 10_000 };

export type Treatment = 'copy' | 'link' | 'leave out';

function isSmall(folder: string): boolean {
  let bytes = 0;
  let entryCount = 0;
  for (const { path, entries } of walk(folder, () => true)) {
    entryCount += entries.length;
    if (entryCount > SMALL.entries) return false;
    for (const { name } of entries) bytes += statOf(`${folder}/${path}${name}`)?.size ?? 0;
    if (bytes > SMALL.bytes) return false;
  }
  return true;
}

function dependenciesOf(folder: string): string[] {
  try {
    const { dependencies, peerDependencies } = JSON.parse(smallText(`${folder}/package.json`).trim());
    return Object.keys({ ...dependencies, ...peerDependencies });
  } catch {
    return [];
  }
}

/** All paths are relative to the project, and a folder must be asked about before those in it. */
export class FolderPlan {
  readonly #source: string;
  readonly #data: string;
  /** Folders that are copied with all that is in them. */
  readonly #whole = new Set<string>();
  readonly #pythonEnvironments: string[] = [];
  readonly #usesProject = new Map<string, boolean>();

  /** `data` is Tarn's own folder, which can lie in the project. */
  constructor(source: string, data: string) {
    this.#source = source;
    this.#data = data;
  }

  treatmentOf(path: string, isIgnored: boolean): Treatment {
    const absolute = `${this.#source}/${path}`;
    if (absolute === this.#data || (isIgnored && CACHES.test(absolute))) return 'leave out';
    const isInInstallation = this.isScaffold(dirname(path));
    if (!isInInstallation && existsSync(`${absolute}/pyvenv.cfg`)) this.#pythonEnvironments.push(path);
    if (this.isWhole(dirname(path))) return this.#copyWhole(path);

    if (this.isScaffold(path)) return !isInInstallation && isSmall(absolute) ? this.#copyWhole(path) : 'copy';
    if (isInInstallation) return this.#needsOwnCopy(absolute) ? this.#copyWhole(path) : 'link';
    if (!isIgnored) return 'copy';
    if (isSmall(absolute)) return this.#copyWhole(path);
    // A large build folder is built again, and a large folder of data is read where it is.
    return REGENERATED.test(path) ? 'leave out' : 'link';
  }

  isWhole(path: string): boolean {
    return this.#whole.has(path);
  }

  isScaffold(path: string): boolean {
    // A Python environment can have any name.
    const environment = this.#pythonEnvironments.find((folder) => isUnder(path, folder));
    const usualName = environment ? `.venv${path.slice(environment.length)}` : path;
    return NODE_SCAFFOLD.test(usualName) || PYTHON_SCAFFOLD.test(usualName);
  }

  #copyWhole(path: string): Treatment {
    this.#whole.add(path);
    return 'copy';
  }

  /** A folder such as `.prisma` is no package, and tools write to it. */
  #needsOwnCopy(absolute: string): boolean {
    return basename(absolute).startsWith('.') ? isSmall(absolute) : this.#dependsOnProject(absolute);
  }

  /** Node follows a link to its end, so a linked package would load the original of any workspace package that it uses. */
  #dependsOnProject(folder: string): boolean {
    const at = folder.lastIndexOf('/node_modules/');
    const isInstalled = at >= this.#source.length;
    if (!isInstalled) return isUnder(folder, this.#source);
    const known = this.#usesProject.get(folder);
    if (known !== undefined) return known;

    // Packages can depend on each other in a circle.
    this.#usesProject.set(folder, false);
    const beside = dependenciesOf(folder).map((name) => `${folder.slice(0, at)}/node_modules/${name}`);
    const depends = beside.filter(existsSync).some((path) => this.#dependsOnProject(realPath(path)));
    this.#usesProject.set(folder, depends);
    return depends;
  }
}
