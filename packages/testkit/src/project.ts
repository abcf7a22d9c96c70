import { type ChildProcessWithoutNullStreams, execFileSync, spawn } from 'node:child_process';
import {
  chownSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { standInFolder } from './programs/stand-ins.ts';
import type { Json } from './script.ts';
import { type Identity, identityOf, reachableNode, reachableTarn, type User } from './user.ts';

export type Files = Record<string, string | Buffer | object>;

export interface Run {
  code: number | null;
  stdout: string;
  stderr: string;
}

type Started = ChildProcessWithoutNullStreams & { done: Promise<Run> };

export interface RunOptions {
  env?: Record<string, string | undefined>;
  /** Text for stdin, or null to leave it open and silent. */
  stdin?: string | null;
}

const PROGRAMS = 'node bash sh env git cat ls touch rm mv ln mkdir mkfifo chmod find grep sed sleep head wc'.split(' ');

/** A scratch project, home and temporary folder, with an environment that inherits nothing. */
export class Project {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'testkit-')));
  readonly cwd = join(this.root, 'project');
  readonly home = join(this.root, 'home');
  readonly env: Record<string, string | undefined> = {
    HOME: this.home,
    TMPDIR: join(this.root, 'tmp'),
    LANG: 'C.UTF-8',
  };
  /** The `tarn` to run. */
  bin: string;
  /** The Node that runs it. */
  node = process.execPath;
  /** Who owns the files and runs Tarn and `sh`, if that is not the tests' own user. */
  readonly identity: Identity | undefined;
  readonly #usualPath: string;
  readonly #children: ChildProcessWithoutNullStreams[] = [];

  constructor(bin: string, files: Files = {}, user?: User) {
    this.bin = bin;
    this.identity = identityOf(user);
    if (this.identity) {
      this.node = reachableNode(this.identity, join(this.root, 'program'));
      this.bin = reachableTarn(this.identity, bin, join(this.root, 'program'));
    }
    this.#usualPath = [standInFolder(), dirname(this.node), '/usr/bin', '/bin'].filter(Boolean).join(':');
    this.env.PATH = this.#usualPath;
    this.#giveToUser(this.root);
    for (const name of ['project', 'home', 'tmp']) this.#makeFolder(join(this.root, name));
    this.write(files);
  }

  path(name: string): string {
    return join(this.cwd, name);
  }

  write(files: Files): void {
    for (const [name, content] of Object.entries(files)) {
      this.#makeFolder(dirname(this.path(name)));
      writeFileSync(
        this.path(name),
        typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content),
      );
      this.#giveToUser(this.path(name));
    }
  }

  #makeFolder(folder: string): void {
    if (existsSync(folder)) return;
    this.#makeFolder(dirname(folder));
    mkdirSync(folder);
    this.#giveToUser(folder);
  }

  #giveToUser(path: string): void {
    if (this.identity) chownSync(path, this.identity.uid, this.identity.gid);
  }

  /** Gives it a PATH with the usual programs but no bubblewrap. */
  removeSandbox(): void {
    const bin = join(this.root, 'bin');
    mkdirSync(bin);
    for (const name of PROGRAMS) {
      const path = this.#usualPath
        .split(':')
        .map((folder) => join(folder, name))
        .find(existsSync);
      if (path) symlinkSync(path, join(bin, name));
    }
    this.env.PATH = bin;
  }

  /** Runs a command as the user would, outside Tarn. */
  sh(command: string): string {
    const author = { GIT_AUTHOR_NAME: 'a', GIT_COMMITTER_NAME: 'a', EMAIL: 'a@localhost' };
    const env = { ...this.env, PATH: this.#usualPath, ...author };
    return execFileSync('/bin/bash', ['-ec', command], {
      ...this.identity,
      cwd: this.cwd,
      env,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trimEnd();
  }

  /** Writes the user's own configuration. */
  configure(config: object): void {
    this.write({ '../home/.config/tarn/config.json': config });
  }

  read(name: string): string {
    return readFileSync(this.path(name), 'utf8');
  }

  journalPaths(): string[] {
    const all = readdirSync(this.home, { recursive: true }) as string[];
    return all.filter((name) => /sessions.*\.jsonl$/.test(name)).map((name) => join(this.home, name));
  }

  journal(): Json[] {
    return jsonLines(readFileSync(this.journalPaths()[0] ?? '', 'utf8'));
  }

  /** Repeats the steps of the stored session, less its last, as if it had run `times` as long. */
  stretchJournal(times: number): void {
    const entries = this.journal();
    const from = entries.findIndex(({ type }) => type === 'reply');
    const to = entries.findLastIndex(({ type }) => type === 'reply');
    const round = (n: number) =>
      jsonLines(
        entries
          .slice(from, to)
          .map((entry) => JSON.stringify(entry).replace(/"(?:id|callId)":"/g, `$&r${n}_`))
          .join('\n'),
      );
    const all = [
      ...entries.slice(0, from),
      ...Array.from({ length: times }, (_, n) => round(n)).flat(),
      ...entries.slice(to),
    ];
    const lines = all.map((entry, i) =>
      JSON.stringify({ ...entry, id: i + 1, parent: i || null, replyId: entry.replyId && i }),
    );
    writeFileSync(this.journalPaths()[0] ?? '', `${lines.join('\n')}\n`);
  }

  start(args: string[], options?: RunOptions): Started {
    return this.startProgram(this.node, [this.bin, ...args], options);
  }

  /** Unlike `sh` it does not block, so what it starts can reach a server in this process. */
  startProgram(program: string, args: string[], { env, stdin = '' }: RunOptions = {}): Started {
    const child = spawn(program, args, {
      ...this.identity,
      cwd: this.cwd,
      env: { ...this.env, ...env },
    });
    this.#children.push(child);
    child.stdin.on('error', () => {});
    if (stdin !== null) child.stdin.end(stdin);
    const run: Run = { code: null, stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const)
      child[name].setEncoding('utf8').on('data', (data) => (run[name] += data));
    return Object.assign(child, {
      done: new Promise<Run>((resolve) => child.on('close', (code) => resolve({ ...run, code }))),
    });
  }

  run(args: string[], options?: RunOptions): Promise<Run> {
    return this.start(args, options).done;
  }

  /** The command lines of the live processes that were started with this project's home. Linux only. */
  processes(): string[] {
    return this.ofEachProcess('cmdline').map((line) => line.replaceAll('\0', ' ').trim());
  }

  /** The text of one of the files under /proc/PID, for each of those processes. */
  ofEachProcess(file: string): string[] {
    return readdirSync('/proc').flatMap((pid) => {
      try {
        const ours = readFileSync(`/proc/${pid}/environ`, 'latin1').includes(`HOME=${this.home}\0`);
        return ours ? readFileSync(`/proc/${pid}/${file}`, 'utf8') : [];
      } catch {
        return [];
      }
    });
  }

  remove(): void {
    for (const child of this.#children) child.kill('SIGKILL');
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}

export const jsonLines = (text: string): Json[] =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

export const FAKE_KEY = 'sk-fake-0123456789abcdefghijklmn';

/** The variables that point a provider at a loopback server. */
export const providerEnv = (provider: string, url: string): Record<string, string> => ({
  [`${provider.toUpperCase()}_API_KEY`]: FAKE_KEY,
  [`${provider.toUpperCase()}_BASE_URL`]: provider === 'anthropic' ? url : `${url}/v1`,
});

/** One pixel. */
export const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);
