import { accessSync, constants, mkdirSync } from 'node:fs';
import { findProgram } from '../../base/find-program.ts';
import { programsIn } from '../../base/programs-in.ts';
import { cacheVariables, OTHER_CACHES, prepareCaches } from './caches.ts';
import type { Ground } from './ground.ts';
import type { Layers } from './layers.ts';
import type { View } from './plan.ts';
import { isToolchainName } from './toolchain-names.ts';

/** How long layers go without looking again at the user's folders, unless there is a reason to. */
const FRESH_FOR_MS = 10_000;

export interface Writes {
  views: View[];
  variables: Record<string, string>;
  entry?: string[];
}

function canWrite(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** Lets toolchains write without reaching the user's own folders: through layers if possible, or else to other caches. */
export class ToolchainWrites {
  readonly #ground: Ground;
  /** Undefined where nothing can be mounted. */
  readonly #bwrap: string | undefined;
  #layers: Promise<Layers | undefined> | undefined;
  #freshUntil = 0;
  #usesOtherCaches = false;
  #hasExplained = false;
  /** Calls can come at once, and a layer must be mounted only once. */
  #queue: Promise<unknown> = Promise.resolve();

  constructor(ground: Ground, bwrap: string | undefined) {
    this.#ground = ground;
    this.#bwrap = bwrap;
  }

  /** The user, or a command with their rights, may have installed something. */
  expectChanges(): void {
    this.#freshUntil = 0;
  }

  /** Said once, at the first failure of a toolchain. */
  explainFailure(command: string): string | undefined {
    const usesToolchain = programsIn(command).some((program) => isToolchainName(program) || program === 'mvn');
    if (!this.#usesOtherCaches || !usesToolchain || this.#hasExplained) return undefined;
    this.#hasExplained = true;
    return OTHER_CACHES;
  }

  over(folders: string[]): Promise<Writes> {
    const writes = this.#queue.then(() => this.#over(folders.filter(canWrite)));
    this.#queue = writes.catch(() => {});
    return writes;
  }

  async #over(folders: string[]): Promise<Writes> {
    if (!this.#bwrap) return this.#otherCaches();
    if (!folders.length) return { views: [], variables: {} };
    this.#layers ??= this.#openLayers(this.#bwrap);
    const layers = await this.#layers;
    if (!layers) return this.#otherCaches();

    if (Date.now() > this.#freshUntil) {
      await layers.refresh();
      this.#freshUntil = Date.now() + FRESH_FOR_MS;
    }
    const views = await layers.viewsOf(folders);
    const rest = views.length < folders.length ? this.#otherCaches() : { views: [], variables: {} };
    return { views: [...views, ...rest.views], variables: rest.variables, entry: layers.entry };
  }

  async #openLayers(bwrap: string): Promise<Layers | undefined> {
    const { settings, workspace, store } = this.#ground;
    const nsenter = findProgram('nsenter', settings.env, workspace.root);
    const mount = findProgram('mount', settings.env, workspace.root);
    if (!nsenter || !mount) return undefined;
    const { Layers } = await import('./layers.ts');
    return Layers.open({ bwrap, nsenter, mount }, store);
  }

  #otherCaches(): Writes {
    const { settings, workspace, store } = this.#ground;
    const folder = `${store}/plain`;
    this.#usesOtherCaches = true;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    prepareCaches(folder, settings.env, workspace);
    return {
      views: [{ path: folder, sight: 'writable' }],
      variables: cacheVariables(folder, settings.env, workspace.home),
    };
  }
}
