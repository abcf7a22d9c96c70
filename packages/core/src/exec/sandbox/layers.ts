// A layer lets commands see a folder of the user's and write to it, while the writes end up in a folder of the project's.
//
// The kernel forbids two mounts to share such a folder, and a session has several sandboxes. So the layers are mounted
// once, in a namespace of the session's own, and every sandbox starts from there. That also works with a bubblewrap
// that has no --overlay.
import { execFile, spawn } from 'node:child_process';
import { mkdirSync, openSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { projectName, realPath } from '../../base/paths.ts';
import { lockFile } from '../../platform/lock.ts';
import { UsageError } from '../../protocol/failure.ts';
import { trialArguments } from './bubblewrap.ts';
import type { View } from './plan.ts';

export interface LayerPrograms {
  bwrap: string;
  nsenter: string;
  mount: string;
}

const SYSTEM_PATH = { PATH: '/usr/bin:/bin:/run/current-system/sw/bin' };
const isRoot = process.getuid?.() === 0;
/** Paths are relative, so that they need no quoting. `writes` is the folder that takes what commands write. */
const overlayOptions = (layer: string, writes: string) =>
  `lowerdir=${layer}/lower,upperdir=${writes}/upper,workdir=${writes}/work,index=off${isRoot ? '' : ',userxattr'}`;
/** In these scripts "$0" is `mount`. */
const overlayIn = (folder: string) => `"$0" -n -t overlay -o ${overlayOptions('.', folder)} overlay merged`;
/** Starting `mount` once for each layer would take most of a first command's time. This prints the mounts that there are. */
const MOUNT_TABLE =
  'cd "$1" && "$0" -n --all --fstab table; while read -r _ _ _ _ at _; do echo "$at"; done </proc/self/mountinfo';
/** For a disk that cannot hold a layer, such as NFS or a container's. The writes then last only for the session. */
const IN_MEMORY = `"$0" -n -t tmpfs tmpfs memory && mkdir memory/upper memory/work && ${overlayIn('memory')}`;
/** Runs in each of the folders at once, and prints those in which it succeeded. */
const forEachFolder = (script: string) =>
  `for folder; do { cd "$folder" && { ${script}; } && echo "$folder"; } & done; wait`;
const MOUNT = forEachFolder(`${overlayIn('.')} || { ${IN_MEMORY}; }`);
const REMOUNT = forEachFolder('"$0" -n --options-mode ignore -o remount merged');

/** Gives what it printed, or undefined if it failed. */
function run([program = '', ...args]: string[]): Promise<string | undefined> {
  return new Promise((resolve) => {
    execFile(program, args, { env: SYSTEM_PATH, cwd: '/', timeout: 10_000 }, (error, stdout) =>
      resolve(error ? undefined : stdout),
    );
  });
}

/** Gives the words that enter it. Open descriptors keep it alive, so no process has to, and it ends with Tarn. */
async function makeNamespace({ bwrap, nsenter }: LayerPrograms): Promise<string[] | undefined> {
  const asRoot = isRoot ? [] : ['--unshare-user', '--uid', '0', '--gid', '0'];
  const waiting = ['/bin/sh', '-c', 'echo $$; read _'];
  const child = spawn(bwrap, ['--dev-bind', '/', '/', ...asRoot, ...waiting], { env: {}, cwd: '/' });
  const pid = await new Promise<number | undefined>((resolve) => {
    child.stdout.once('data', (line) => resolve(Number(line)));
    child.once('close', () => resolve(undefined));
    child.once('error', () => resolve(undefined));
  });
  const hold = (kind: string) => `/proc/${process.pid}/fd/${openSync(`/proc/${pid}/ns/${kind}`, 'r')}`;
  try {
    const user = isRoot ? [] : ['--preserve-credentials', `--user=${hold('user')}`];
    return [nsenter, ...user, `--mount=${hold('mnt')}`];
  } catch {
    return undefined;
  } finally {
    child.stdin.destroy();
  }
}

/** Sessions that run at once in one project each take a folder of their own, and a later session takes one over. */
async function takeFreeFolder(store: string): Promise<string> {
  for (let number = 1; ; number++) {
    const folder = `${store}/layers-${number}`;
    try {
      await lockFile(folder, 'taken');
      return folder;
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
    }
  }
}

export class Layers {
  /** The words to put before bubblewrap. */
  readonly entry: string[];
  readonly #mount: string;
  readonly #folder: string;
  /** For each folder that has been tried, whether it has a layer. */
  readonly #mounted = new Map<string, boolean>();

  /** Undefined if this system does not allow it. */
  static async open(programs: LayerPrograms, store: string): Promise<Layers | undefined> {
    const entry = await makeNamespace(programs);
    if (!entry) return undefined;
    const sandboxWorksThere = (await run([...entry, programs.bwrap, ...trialArguments(true)])) !== undefined;
    return sandboxWorksThere ? new Layers(entry, programs.mount, await takeFreeFolder(store)) : undefined;
  }

  private constructor(entry: string[], mount: string, folder: string) {
    this.entry = entry;
    this.#mount = mount;
    this.#folder = folder;
  }

  /** A folder that the kernel refuses to put a layer on gets no view. */
  async viewsOf(paths: string[]): Promise<View[]> {
    const untried = paths.filter((path) => !this.#mounted.has(path));
    for (const path of untried) this.#prepare(path);
    const refused = await this.#mountTogether(untried);
    const succeeded = await this.#runScript(MOUNT, refused);
    for (const path of untried)
      this.#mounted.set(path, !refused.includes(path) || succeeded.includes(this.#folderFor(path)));
    return paths
      .filter((path) => this.#mounted.get(path))
      .map((path) => {
        const folder = this.#folderFor(path);
        return { path, sight: 'layered', source: `${folder}/merged`, writes: `${folder}/upper` };
      });
  }

  /** A layer remembers what it has looked up, even that a file is missing. This lets it see the user's changes. */
  async refresh(): Promise<void> {
    await this.#runScript(
      REMOUNT,
      [...this.#mounted.keys()].filter((path) => this.#mounted.get(path)),
    );
  }

  #folderFor(path: string): string {
    return `${this.#folder}/${projectName(path)}`;
  }

  #prepare(path: string): void {
    const folder = this.#folderFor(path);
    for (const name of ['upper', 'work', 'merged', 'memory']) mkdirSync(`${folder}/${name}`, { recursive: true });
    rmSync(`${folder}/lower`, { force: true });
    symlinkSync(realPath(path), `${folder}/lower`);
  }

  /** Gives the paths for which it did not work. */
  async #mountTogether(paths: string[]): Promise<string[]> {
    if (!paths.length) return [];
    const rows = paths.map(projectName).map((name) => `overlay ${name}/merged overlay ${overlayOptions(name, name)}\n`);
    writeFileSync(`${this.#folder}/table`, rows.join(''));
    const mounts = (await run([...this.entry, '/bin/sh', '-c', MOUNT_TABLE, this.#mount, this.#folder])) ?? '';
    return paths.filter((path) => !mounts.includes(`/${basename(this.#folder)}/${projectName(path)}/merged\n`));
  }

  async #runScript(script: string, paths: string[]): Promise<string[]> {
    if (!paths.length) return [];
    const folders = paths.map((path) => this.#folderFor(path));
    const printed = await run([...this.entry, '/bin/sh', '-c', script, this.#mount, ...folders]);
    return printed?.split('\n') ?? [];
  }
}
