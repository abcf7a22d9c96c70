// Keeps the findings in some folders up to date. In a large tree it looks again only at what has changed.
import type { Stats } from 'node:fs';
import { dirname } from 'node:path';
import { findRepository } from '../../base/git.ts';
import { Pacer } from '../../base/pacer.ts';
import { smallText } from '../../base/read-text.ts';
import { type Trail, TreeWatch } from '../../platform/tree-watch.ts';
import { entriesIn, statOf } from '../../workspace/checkpoints/paths.ts';
import { isRegenerated } from '../../workspace/checkpoints/regenerated.ts';
import { ignoreTest, REGENERATED } from '../../workspace/walk.ts';
import { type Finding, findingsUnder, type Survey, type SurveyedEntry } from './findings.ts';
import type { Ground } from './ground.ts';

/** How many entries a survey looks at, nearest first. A top folder is always looked at whole. */
const MOST_ENTRIES = { whole: 400_000, nearby: 30_000, glance: 3000, 'top only': 0 };
/** So many files that git does not track are read for secrets, nearest first. */
const MOST_CANDIDATES = 500;
/**
 * Ignored folders can hold secrets, as `certs` does, but also millions of files. Below their `shallow` levels only names
 * count, for up to `mostEntries`, and not in a folder that tools make.
 */
const IGNORED = { shallow: 3, mostEntries: 100_000, largestListing: 2 ** 16 };
/** A folder with more entries than this holds data or sources. */
const CROWDED = 100;
const SLICE_MS = 10;

export type Reach = keyof typeof MOST_ENTRIES;

type SurveyGround = Pick<Ground, 'denied' | 'secretFiles' | 'made'>;

interface Folder {
  path: string;
  top: string;
  depth: number;
  /** How many levels deep it lies in an ignored folder, counting that one. */
  ignoredDepth: number;
  /** Whether it is, or lies in, an ignored folder with evidence that tools make it. */
  isMadeByTools: boolean;
  /** How many entries it had when it was listed, and how many of those may have gone since. */
  size: number;
  gone: number;
  /** The text of its .gitignore, on which all that is known of its subfolders rests. */
  ignoreRules: string;
  findings: Map<string, Finding[]>;
  subfolders: Map<string, Folder>;
}

function newFolder(place: Pick<Folder, 'path' | 'top' | 'depth' | 'ignoredDepth' | 'isMadeByTools'>): Folder {
  return { ...place, size: 0, gone: 0, ignoreRules: '', findings: new Map(), subfolders: new Map() };
}

function worthReadingIn({ ignoredDepth, size }: Folder): SurveyedEntry['worthReading'] {
  if (ignoredDepth > IGNORED.shallow) return 'none';
  return size > CROWDED ? 'settings' : 'all';
}

/** What one look at the folders works with. */
interface Look {
  trail: Trail;
  /** The folders to visit. It grows as they are visited. */
  queue: Folder[];
  /** How many of them have been visited. */
  visited: number;
  findingsOf(entry: SurveyedEntry): Finding[];
  ignores(top: string, path: string): boolean;
  newCandidates: Map<string, Folder>;
}

export class Surveyor {
  readonly #ground: SurveyGround;
  readonly #tops: Folder[];
  readonly #mostEntries: number;
  readonly #watch = new TreeWatch();
  readonly #withFindings = new Set<Folder>();
  readonly #onFileVisit: Ground['onFileVisit'] | undefined;
  #entries = 0;
  #ignoredEntries = 0;
  /** A look that was begun before anything needed it. */
  #early: Look | undefined;

  /** Only a survey of the `whole` watches its folders, and must be closed. */
  constructor(ground: SurveyGround, tops: string[], reach: Reach, onFileVisit?: Ground['onFileVisit']) {
    this.#ground = ground;
    this.#onFileVisit = onFileVisit;
    this.#tops = tops.map((path) => newFolder({ path, top: path, depth: 0, ignoredDepth: 0, isMadeByTools: false }));
    this.#mostEntries = MOST_ENTRIES[reach];
    if (reach !== 'whole') this.#watch.close();
  }

  get isWatching(): boolean {
    return this.#watch.isActive;
  }

  /** Takes the first look in slices, which leaves the first survey only what has changed since. */
  async lookAhead(): Promise<void> {
    if (this.#early || this.#entries > 0) return;
    const look = this.#beginLook();
    const pacer = new Pacer(SLICE_MS);
    this.#early = look;
    while (this.#early === look && this.#visitNext(look)) {
      if (pacer.isDue) await pacer.pause();
    }
  }

  /** It is complete up to the last time that all events were heard. */
  survey(): Survey {
    if (this.#early) this.#finish(this.#early);
    this.#early = undefined;
    this.#finish(this.#beginLook());
    return this.#gather();
  }

  close(): void {
    this.#early = undefined;
    this.#watch.close();
  }

  #beginLook(): Look {
    const ignoreTests = new Map<string, (path: string) => boolean>();
    return {
      trail: this.#watch.trailTo(this.#watch.takeChanged()),
      queue: [...this.#tops],
      visited: 0,
      findingsOf: findingsUnder(this.#ground.denied),
      ignores(top, path) {
        const test = ignoreTests.get(top) ?? ignoreTest(top);
        ignoreTests.set(top, test);
        return test(path);
      },
      newCandidates: new Map(),
    };
  }

  /** False if no folder was left. */
  #visitNext(look: Look): boolean {
    const folder = look.queue[look.visited];
    if (!folder) return false;
    this.#visit(folder, look);
    look.visited++;
    return true;
  }

  #finish(look: Look): void {
    while (look.visited < look.queue.length) this.#visitNext(look);
    this.#dropTracked(look.newCandidates);
  }

  #visit(folder: Folder, look: Look): void {
    const stats = statOf(folder.path);
    if (!stats?.isDirectory() || !this.#hasRoomFor(folder, stats)) return this.#clear(folder);
    const names = this.#watch.namesToVisit(look.trail, folder.path, stats);
    if (!names || !this.#visitNamed(folder, names, look)) this.#visitWhole(folder, stats, look);
    if (folder.findings.size) this.#withFindings.add(folder);
    else this.#withFindings.delete(folder);
  }

  /** A folder that has been listed stays in the survey. */
  #hasRoomFor({ depth, ignoredDepth, isMadeByTools, size }: Folder, stats: Stats): boolean {
    if (depth === 0 || size > 0) return true;
    if (this.#entries > this.#mostEntries) return false;
    if (ignoredDepth === 0) return true;
    if (stats.size >= IGNORED.largestListing) return false;
    return ignoredDepth <= IGNORED.shallow || (!isMadeByTools && this.#ignoredEntries < IGNORED.mostEntries);
  }

  /** False if the folder has to be listed after all. */
  #visitNamed(folder: Folder, names: ReadonlySet<string>, look: Look): boolean {
    if (names.has('.gitignore') || folder.size === 0) return false;
    const entries = Array.from(names, (name) => ({ name, stats: statOf(`${folder.path}/${name}`) }));
    folder.gone += entries.filter(({ stats }) => !stats).length;
    if (folder.size > CROWDED && folder.size - folder.gone <= CROWDED) return false;
    for (const { name, stats } of entries) {
      if (stats) this.#visitEntry(folder, name, stats.isDirectory(), look);
      else this.#removeEntry(folder, name);
    }
    return true;
  }

  #visitWhole(folder: Folder, stats: Stats, look: Look): void {
    const { path } = folder;
    this.#watch.add(path, stats, this.#entries);
    const entries = entriesIn(path);
    const names = entries.map(({ name }) => name);
    if (folder.ignoredDepth) folder.isMadeByTools ||= isRegenerated({ absolute: path, names });

    const ignoreRules = names.includes('.gitignore') ? smallText(`${path}/.gitignore`) : '';
    const present = new Set(ignoreRules === folder.ignoreRules ? names : []);
    for (const name of folder.subfolders.keys()) if (!present.has(name)) this.#removeEntry(folder, name);
    folder.ignoreRules = ignoreRules;
    folder.findings.clear();
    this.#resize(folder, entries.length);
    for (const entry of entries) this.#visitEntry(folder, entry.name, entry.isDirectory(), look);
  }

  #visitEntry(folder: Folder, name: string, isFolder: boolean, look: Look): void {
    const path = `${folder.path}/${name}`;
    const findings = look.findingsOf({
      path,
      name,
      isFolder,
      isAtTop: folder.depth === 0,
      worthReading: worthReadingIn(folder),
    });
    const isEntered = isFolder && name !== '.git' && !findings.includes('unreadable');
    const subfolder = isEntered ? (folder.subfolders.get(name) ?? subfolderOf(folder, path, look)) : undefined;
    if (subfolder) {
      folder.subfolders.set(name, subfolder);
      look.queue.push(subfolder);
    } else {
      this.#removeEntry(folder, name);
    }
    if (findings.length) folder.findings.set(name, findings);
    else folder.findings.delete(name);
    if (!isFolder && !folder.isMadeByTools) this.#onFileVisit?.(path);
    if (findings.includes('candidates')) look.newCandidates.set(path, folder);
  }

  #removeEntry(folder: Folder, name: string): void {
    const subfolder = folder.subfolders.get(name);
    if (subfolder) this.#clear(subfolder);
    folder.subfolders.delete(name);
    folder.findings.delete(name);
  }

  #clear(folder: Folder): void {
    for (const subfolder of folder.subfolders.values()) this.#clear(subfolder);
    folder.subfolders.clear();
    folder.findings.clear();
    this.#resize(folder, 0);
    this.#withFindings.delete(folder);
    this.#watch.forget(folder.path);
  }

  #resize(folder: Folder, size: number): void {
    this.#entries += size - folder.size;
    if (folder.ignoredDepth) this.#ignoredEntries += size - folder.size;
    folder.size = size;
    folder.gone = 0;
  }

  /** Most of a project's files are tracked, and would otherwise be weighed again before each command. */
  #dropTracked(candidates: Map<string, Folder>): void {
    const { secretFiles, made } = this.#ground;
    const usersOwn = new Set(secretFiles.privateAmong([...candidates.keys()]));
    for (const [path, folder] of candidates) {
      if (usersOwn.has(path) || made(path)) continue;
      const name = path.slice(folder.path.length + 1);
      const others = folder.findings.get(name)?.filter((finding) => finding !== 'candidates') ?? [];
      if (others.length) folder.findings.set(name, others);
      else folder.findings.delete(name);
      if (!folder.findings.size) this.#withFindings.delete(folder);
    }
  }

  #gather(): Survey {
    const found: Survey = { secretByName: [], candidates: [], unreadable: [], unwritable: [], repositories: [] };
    const note = (finding: Finding, path: string, depth: number) => {
      if (finding === 'repositories') {
        const nested = depth > 0 && findRepository(dirname(path));
        if (nested) found.repositories.push(nested);
      } else if (finding !== 'candidates' || (found.candidates.length < MOST_CANDIDATES && !this.#ground.made(path))) {
        found[finding].push(path);
      }
    };
    for (const { path, depth, findings } of [...this.#withFindings].sort((a, b) => a.depth - b.depth)) {
      for (const [name, each] of findings) for (const finding of each) note(finding, `${path}/${name}`, depth);
    }
    return found;
  }
}

/** Undefined for an ignored folder that a build or an install makes. */
function subfolderOf(
  { top, depth, ignoredDepth, isMadeByTools }: Folder,
  path: string,
  look: Look,
): Folder | undefined {
  const fromTop = path.slice(top.length + 1);
  const isIgnored = ignoredDepth > 0 || look.ignores(top, `${fromTop}/`);
  if (isIgnored && REGENERATED.test(fromTop)) return undefined;
  return newFolder({ path, top, depth: depth + 1, ignoredDepth: isIgnored ? ignoredDepth + 1 : 0, isMadeByTools });
}
