// Tarn does not search the machine for secrets, so it cannot hide those in a place such as /srv. It looks into such a
// place when a command leads there, and has the passwords and tokens that it finds replaced.
import { isUnder } from '../../base/paths.ts';
import { smallText } from '../../base/read-text.ts';
import { existing, isFolder } from './existing.ts';
import { looksLikePath, pathsOf, wordsIn } from './explain/mentions.ts';
import type { Ground } from './ground.ts';
import type { Inside } from './inside.ts';
import { isReplaced, type View, viewOf } from './plan.ts';
import { Surveyor } from './survey.ts';

const NO_FILES = /^\/(proc|sys|dev)(\/|$)/;
/** These folders hold programs. The root is among them, since a lone slash is seldom meant as a path. */
const PROGRAMS = /^\/((usr|s?bin|lib\w*|nix|snap)(\/|$)|$)/;
/** A word that starts with `/`, `~/` or `../`. */
const LEADS_OUTSIDE = /(?<![\w./~-])(?:~|\.\.)?\/[\w.@][^\s\0"'`()[\]<>|;,=:&]{0,1000}/g;

/** For a pattern, the folder in which it looks. */
const withoutPattern = (word: string) => word.split(/\/[^/*?{$]*[*?{$]/, 1).join();

/** The command that is about to run, or has run. */
export interface Occasion {
  cwd: string;
  /** What it sees. None if it has no sandbox. */
  views: View[];
}

export class SecretsElsewhere {
  readonly #ground: Ground;
  readonly #inside: Inside;
  /** For each folder that has been surveyed, the secret files in it. */
  readonly #surveyed = new Map<string, string[]>();

  constructor(ground: Ground, inside: Inside) {
    this.#ground = ground;
    this.#inside = inside;
  }

  /** Looks into the files and folders that a command names. One that `runsPrograms` may name a script that names more. */
  followCommand(command: string, runsPrograms: boolean, occasion: Occasion): void {
    const words = wordsIn(command).filter(looksLikePath).map(withoutPattern);
    const named = existing(pathsOf(words, occasion.cwd, this.#ground.workspace.home));
    const scripts = runsPrograms ? named.filter((path) => !NO_FILES.test(path)).map(smallText) : [];
    const places = [...named, ...scripts.flatMap((script) => this.#outsidePathsIn(script, occasion))];
    for (const place of this.#unguarded(places, occasion)) {
      if (!isFolder(place)) this.#lookIntoFile(place);
      else if (!PROGRAMS.test(place)) this.#lookIntoFolder(place, occasion);
    }
  }

  /** Looks into the files that an output names, as a search does beside what it has found. */
  followOutput(output: string, occasion: Occasion): void {
    for (const place of this.#unguarded(this.#outsidePathsIn(output, occasion), occasion)) {
      if (!isFolder(place)) this.#lookIntoFile(place);
    }
  }

  #outsidePathsIn(text: string, { cwd }: Occasion): string[] {
    const { workspace } = this.#ground;
    const words = (text.match(LEADS_OUTSIDE) ?? []).map(withoutPattern);
    return pathsOf(words, cwd, workspace.home).filter((path) => !workspace.holds(path));
  }

  /** The true paths of those that the command can read, and that are neither the workspace's nor a toolchain's. */
  #unguarded(paths: string[], { views }: Occasion): string[] {
    const { workspace, scratch } = this.#ground;
    return existing(paths).filter((path) => {
      const view = viewOf(views, path);
      const isKnown = workspace.holds(path) || isUnder(path, scratch) || view.sight === 'layered';
      return !isKnown && !isReplaced(view) && !NO_FILES.test(path);
    });
  }

  #lookIntoFile(path: string): void {
    const { secretFiles } = this.#ground;
    if (secretFiles.isSecret(path)) secretFiles.redactSecretsOf(path);
  }

  #lookIntoFolder(folder: string, occasion: Occasion): void {
    const found =
      this.#surveyed.get(folder) ?? this.#inside.secretsAmong(new Surveyor(this.#ground, [folder], 'glance').survey());
    this.#surveyed.set(folder, found);
    for (const file of this.#unguarded(found, occasion)) this.#ground.secretFiles.redactSecretsOf(file);
  }
}
