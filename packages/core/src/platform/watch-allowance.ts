// Linux limits the watches of all of a user's programs together. Tarn takes more only while half of them stay free.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

const USABLE_SHARE = 1 / 2;
/** Counting what is in use is slow, so one count is good for this many watches. Other sessions count at the same time. */
const WATCHES_FOR_A_COUNT = 4000;
const RETRY_MS = 60_000;

function orElse<T>(fallback: T, read: () => T): T {
  try {
    return read();
  } catch {
    // A process has ended or is another user's, or this kernel has no such file.
    return fallback;
  }
}

/** A number under /proc/sys. */
export const kernelSetting = (name: string): number | undefined =>
  orElse(undefined, () => Number(readFileSync(`/proc/sys/${name}`, 'latin1')));

/** A user namespace can have a lower limit than the machine. */
function limitOn(what: 'watches' | 'instances'): number {
  const ofMachine = kernelSetting(`fs/inotify/max_user_${what}`) ?? 0;
  return Math.min(ofMachine, kernelSetting(`user/max_inotify_${what}`) ?? ofMachine);
}

/** For each inotify instance of a process, the number of its watches. */
function instancesOf(pid: string): number[] {
  const isInstance = (fd: string) => orElse('', () => readlinkSync(`/proc/${pid}/fd/${fd}`)) === 'anon_inode:inotify';
  const watchesOf = (fd: string) =>
    orElse('', () => readFileSync(`/proc/${pid}/fdinfo/${fd}`, 'latin1')).match(/^inotify /gm)?.length ?? 0;
  const descriptors = orElse([], () => readdirSync(`/proc/${pid}/fd`));
  return descriptors.filter(isInstance).map(watchesOf);
}

/** How many more watches one thread may take. Node gives each thread one inotify instance, with its first watch. */
export class WatchAllowance {
  #left = 0;
  #hasInstance = false;
  #refusedUntil = 0;

  /** False if there is none to spare. */
  takeOne(): boolean {
    if (!this.#left && Date.now() >= this.#refusedUntil) {
      this.#left = Math.min(this.#spare(), WATCHES_FOR_A_COUNT);
      if (!this.#left) this.suspend();
    }
    if (!this.#left) return false;
    this.#left--;
    this.#hasInstance = true;
    return true;
  }

  /** Gives none for a while. */
  suspend(): void {
    this.#left = 0;
    this.#refusedUntil = Date.now() + RETRY_MS;
  }

  #spare(): number {
    const processes = orElse([], () => readdirSync('/proc')).filter((name) => /^\d+$/.test(name));
    const instances = processes.flatMap(instancesOf);
    if (!this.#hasInstance && instances.length >= limitOn('instances') * USABLE_SHARE) return 0;
    const inUse = instances.reduce((sum, watches) => sum + watches, 0);
    return Math.max(0, Math.floor(limitOn('watches') * USABLE_SHARE) - inUse);
  }
}
