// Puts instruction files into words for the model: those for the start, and later those for the places where it works.
import { existsSync } from 'node:fs';
import { dirname, relative } from 'node:path';
import { foldersBetween } from '../../base/git.ts';
import { isUnder, isUnderAny, realPath } from '../../base/paths.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { importsIn } from './imports.ts';
import { type Instruction, instructionsIn, readInstructionFile, startingInstructions } from './instructions.ts';
import { isFolder } from './markdown-file.ts';
import { emptyReport, readOrReport } from './report.ts';
import type { Places, Report } from './types.ts';

const DEEPEST_IMPORT = 5;
const COSTLY_CHARS = 100_000;

export interface BriefingParts {
  places: Places;
  workspace: Workspace;
  /** Why a file may not be read, if that is so. It may ask the user. */
  refusalToRead(path: string): Promise<string | undefined>;
  /** Whether a search would pass over a file. */
  conceals(path: string): Promise<boolean>;
  /** Whether a rule lets the agent read a file. */
  isAllowed(path: string): Promise<boolean>;
  /** Whether a rule keeps the agent from a file. */
  isRestricted(path: string): Promise<boolean>;
  /** Has any secrets of the user's in a text replaced when it is sent. */
  redactSecretsIn(text: string): Promise<void>;
  warn(text: string): void;
}

/** Copies of one file for several agents differ in little but their spacing. */
const essenceOf = (text: string) => text.replace(/\s+/g, ' ');

/** A glob with no folder in it, such as `*.ts`, holds at any depth, and one for a folder holds for all that is in it. */
function readingsOf(glob: string): string[] {
  const anchored = glob.includes('/') ? glob.replace(/^\//, '') : `**/${glob}`;
  return [anchored, `${anchored.replace(/\/$/, '')}/**`].filter(Boolean);
}

async function appliesTo({ scope }: Instruction, path: string): Promise<boolean> {
  if (scope.when !== 'matching') return true;
  const { default: picomatch } = await import('picomatch');
  const matchesAny = (globs: string[]) =>
    picomatch.isMatch(relative(scope.folder, path) || '.', globs.flatMap(readingsOf), { dot: true, nocase: true });
  const exceptions = scope.globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
  const wanted = scope.globs.filter((glob) => !glob.startsWith('!'));
  return (!wanted.length || matchesAny(wanted)) && !matchesAny(exceptions);
}

export class Briefing {
  readonly #parts: BriefingParts;
  readonly #byFolder = new Map<string, Instruction[]>();
  /** For each file, its text and those of its imports. Kept so that no import is asked about twice. */
  readonly #withImports = new Map<string, Instruction[]>();
  #starting: Promise<Instruction[]> | undefined;

  constructor(parts: BriefingParts) {
    this.#parts = parts;
  }

  /** For the system prompt. */
  async atStart(): Promise<string[]> {
    const instructions = await this.#startingInstructions();
    const unscoped = instructions.filter(({ scope }) => scope.when !== 'matching');
    const sections = await this.#put(unscoped, []);
    const chars = sections.join('').length;
    if (chars > COSTLY_CHARS) {
      this.#parts.warn(
        `Instructions add ${chars.toLocaleString('en')} characters to every request. \`tarn doctor\` lists them.`,
      );
    }
    return sections;
  }

  /** What applies to work on these paths, and is not yet in `told`, the texts that the model has been sent. */
  async forWorkOn(paths: string[], told: string[]): Promise<string[]> {
    const { places } = this.#parts;
    const scoped = (await this.#startingInstructions()).filter(({ scope }) => scope.when === 'matching');
    const applying = new Set<Instruction>();
    for (const path of paths.filter(existsSync).map(realPath)) {
      const projectsOwn = isUnder(path, places.top) ? scoped : [];
      for (const instruction of [...projectsOwn, ...(await this.#nestedAbove(path))]) {
        if (await appliesTo(instruction, path)) applying.add(instruction);
      }
    }
    return applying.size ? this.#put([...applying], told) : [];
  }

  #startingInstructions(): Promise<Instruction[]> {
    this.#starting ??= this.#warning((report) => startingInstructions(this.#parts.places, report));
    return this.#starting;
  }

  async #warning<Value>(read: (report: Report) => Promise<Value>): Promise<Value> {
    const report = emptyReport();
    const value = await read(report);
    for (const warning of report.warnings) this.#parts.warn(warning);
    return value;
  }

  /** The instructions of the folders that lead to a path, but for the root's, which were given at the start. */
  async #nestedAbove(path: string): Promise<Instruction[]> {
    const { workspace } = this.#parts;
    const top = workspace.folders.find((folder) => isUnder(path, folder));
    if (!top) return [];
    const all: Instruction[] = [];
    for (const folder of foldersBetween(top, isFolder(path) ? path : dirname(path))) {
      if (folder === workspace.root) continue;
      const instructions = this.#byFolder.get(folder) ?? (await this.#readSubfolder(folder, top));
      this.#byFolder.set(folder, instructions);
      all.push(...instructions);
    }
    return all;
  }

  async #readSubfolder(folder: string, top: string): Promise<Instruction[]> {
    const { places, conceals } = this.#parts;
    // A dependency's instructions are for its own authors.
    if (relative(top, folder).split('/').includes('node_modules')) return [];
    const project = isUnder(folder, places.top) ? places.top : top;
    const readable: Instruction[] = [];
    for (const instruction of await this.#warning((report) => instructionsIn(folder, project, report))) {
      if (!(await conceals(instruction.path))) readable.push(instruction);
    }
    return readable;
  }

  async #put(instructions: Instruction[], told: string[]): Promise<string[]> {
    const said = told.map(essenceOf);
    const essences = new Set<string>();
    const sections: string[] = [];
    for (const instruction of instructions) {
      for (const each of await this.#expanded(instruction)) {
        const essence = essenceOf(each.text);
        const section = this.#sectionFor(each);
        // A short text can be part of another by chance, so it must stand after a heading's colon to count.
        const wasTold = said.some((text) => text.includes(essenceOf(section)) || text.endsWith(`: ${essence}`));
        if (!wasTold && !essences.has(essence)) sections.push(section);
        essences.add(essence);
      }
    }
    return sections;
  }

  #sectionFor({ path, text, scope }: Instruction): string {
    if (scope.when === 'asked') return `Read the instructions in ${path} if they fit the task: ${scope.description}`;
    const limit = scope.when === 'matching' ? ` for the files ${scope.globs.join(', ')}` : '';
    return `Follow these instructions from ${path}${limit}:\n${text}`;
  }

  async #expanded(instruction: Instruction): Promise<Instruction[]> {
    const known = this.#withImports.get(instruction.path);
    if (known) return known;
    const expanded = await this.#warning((report) => this.#follow(instruction, [], new Set(), report));
    this.#withImports.set(instruction.path, expanded);
    return expanded;
  }

  /** An instruction, and after it all that it imports. `chain` holds the files through which it was reached. */
  async #follow(instruction: Instruction, chain: string[], seen: Set<string>, report: Report): Promise<Instruction[]> {
    const real = realPath(instruction.path);
    seen.add(real);
    const isLink = chain.length === 0 && !instruction.isPersonal && real !== instruction.path;
    if (isLink && (await this.#parts.conceals(real))) {
      report.warnings.push(`${instruction.path} is left out: it links to a file that the agent may not read.`);
      return [];
    }
    const all = [instruction];
    if (instruction.scope.when === 'asked') return all;
    for (const path of importsIn(instruction.text, dirname(instruction.path), this.#parts.places.home)) {
      if (seen.has(realPath(path))) continue;
      const file = await readOrReport(report, { kind: 'instructions', path }, async () => {
        seen.add(realPath(path));
        if (chain.length >= DEEPEST_IMPORT) throw new Error(`imports go at most ${DEEPEST_IMPORT} deep`);
        await this.#requireImportable(path, instruction);
        return readInstructionFile(path);
      });
      if (!file?.body) continue;
      await this.#parts.redactSecretsIn(file.body);
      const imported = { ...instruction, path, text: file.body };
      all.push(...(await this.#follow(imported, [...chain, instruction.path], seen, report)));
    }
    return all;
  }

  async #requireImportable(path: string, importer: Instruction): Promise<void> {
    const { places, conceals, isAllowed, isRestricted, refusalToRead } = this.#parts;
    const real = realPath(path);
    const isUsersOwnNote = importer.isPersonal && /\.md$/i.test(real);
    // These folders are closed to the agent for the log-ins in them, which are not Markdown.
    const agentsFolders = [places.own, places.claude, `${places.home}/.codex`, `${places.home}/.gemini`].map(realPath);
    const isInAgentsFolder = isUnderAny(real, agentsFolders) && !(await isRestricted(real));
    if (isUsersOwnNote && (isInAgentsFolder || !(await conceals(real)))) return;
    if (!isUnder(real, places.top) && !(await isAllowed(real))) {
      throw new Error(`${importer.path} imports it from outside the project (--allow 'read(${real})' allows it)`);
    }
    const refusal = await refusalToRead(path);
    if (refusal) throw new Error(`${importer.path} imports it, but ${refusal}`);
  }
}
