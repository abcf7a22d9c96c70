// The watches of one thread. They share one queue in the kernel, and Node does not say when that overflows.
import { type FSWatcher, type Stats, statfsSync, watch } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { kernelSetting, WatchAllowance } from './watch-allowance.ts';

/**
 * The magic numbers of ext4, XFS, Btrfs, ZFS, F2FS, tmpfs, bcachefs and overlayfs, from statfs(2). A network disk, or a
 * folder that a virtual machine shares with its host, does not report what is changed from the other side.
 */
const LOCAL_DISKS = [0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0xf2f52010, 0x01021994, 0xca451a4e, 0x794c7630];
const BURST_MS = 100;
const LARGEST_BURST = 8192;

/** What an event names if it is about the watched folder itself. */
export const ITSELF = '.';

export interface Watch {
  close(): void;
}

/**
 * Resolves once all that has happened so far has been reported. The kernel queues an event before the call that caused
 * it returns, and Node empties the queue in each turn of its loop. A whole turn lies between two immediates.
 */
export async function allEventsHeard(): Promise<void> {
  await setImmediate();
  await setImmediate();
}

class Inotify {
  readonly #allowance = new WatchAllowance();
  readonly #isLocalDevice = new Map<number, boolean>();
  /** Each with the function that tells its owner that it has been closed. */
  readonly #open = new Map<FSWatcher, () => void>();
  readonly #toClose: FSWatcher[] = [];
  /** Node reads a full queue in one go, so a burst that stays well short of its length cannot have filled it. */
  readonly #largestBurst = Math.min(LARGEST_BURST, (kernelSetting('fs/inotify/max_queued_events') ?? 0) / 2);
  #burst = 0;

  watch(folder: string, stats: Stats, onEvent: (name: string) => void, onLost: () => void): Watch | undefined {
    try {
      if (!folder.isWellFormed() || !this.#isLocal(folder, stats) || !this.#allowance.takeOne()) return undefined;
      // Node names an event of the folder itself after the path's last part, which no entry can share this way.
      const watcher = watch(`${folder}/${ITSELF}`, { persistent: false }, (_, name) => {
        onEvent(name ?? ITSELF);
        this.#countEvent();
      });
      watcher.on('error', () => this.#closeAll());
      this.#open.set(watcher, onLost);
      return { close: () => this.#closeSoon(watcher) };
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === 'ENOSPC' || code === 'EMFILE') this.#makeRoomForOthers();
      return undefined;
    }
  }

  #isLocal(folder: string, { dev }: Stats): boolean {
    const isLocal = this.#isLocalDevice.get(dev) ?? LOCAL_DISKS.includes(statfsSync(folder).type);
    this.#isLocalDevice.set(dev, isLocal);
    return isLocal;
  }

  #makeRoomForOthers(): void {
    this.#allowance.suspend();
    this.#closeAll();
  }

  /** Closing also ends a flood of events, which would otherwise keep the thread from all else. */
  #countEvent(): void {
    if (this.#burst === 0) setTimeout(() => (this.#burst = 0), BURST_MS).unref();
    if (++this.#burst >= this.#largestBurst) this.#closeAll();
  }

  #closeAll(): void {
    for (const [watcher, onLost] of this.#open) {
      watcher.close();
      onLost();
    }
    this.#open.clear();
  }

  #closeSoon(watcher: FSWatcher): void {
    if (this.#open.delete(watcher) && this.#toClose.push(watcher) === 1) void this.#closeWaiting();
  }

  /**
   * Closing a watch queues an event, and neither that one nor its others in the queue are ever counted. So watches are
   * closed a few at a time, when the queue has just been emptied.
   */
  async #closeWaiting(): Promise<void> {
    while (this.#toClose.length) {
      await allEventsHeard();
      for (const watcher of this.#toClose.splice(0, Math.max(1, this.#largestBurst / 8))) watcher.close();
    }
  }
}

let ofThisThread: Inotify | undefined;

/**
 * Reports the names of a folder's entries as they change. After `onLost` it has missed some, and reports no more.
 * Undefined if the folder cannot be watched, as on macOS, whose events come with a delay that nothing can wait out.
 */
export const watchFolder: Inotify['watch'] = (...args) => {
  if (process.platform !== 'linux') return undefined;
  ofThisThread ??= new Inotify();
  return ofThisThread.watch(...args);
};
