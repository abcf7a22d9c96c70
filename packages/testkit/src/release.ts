// Puts what Tarn 0.1.0 stored into a scratch project, as if that version had run there.
// Stored names are hashes of absolute paths. They are computed here as that version did, and not by today's code, so
// that a change to today's hashes fails the tests.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Project } from './project.ts';

const RECORDED_ROOT = '/tmp/tarn-release';
const DATA = '../home/.local/share/tarn';

/** The id of the session in each folder. */
export const RELEASED_SESSIONS = { project: '20270102-qxikndf5', killed: '20270102-vfmumsto' };

const fixture = (name: string) => readFileSync(new URL(`../fixtures/release-0.1.0/${name}`, import.meta.url));

function storedName(folder: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(folder)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return `${basename(folder)}-${hash.toString(36)}`;
}

/** Renames everything under `folder` whose name ends in `from`. */
function renameAll(folder: string, from: string, to: string): void {
  const paths = (readdirSync(folder, { recursive: true }) as string[]).map((name) => join(folder, name));
  const deepestFirst = paths.filter((path) => path.endsWith(from)).sort((a, b) => b.length - a.length);
  for (const path of deepestFirst) renameSync(path, join(dirname(path), basename(path).replace(from, to)));
}

function unpack(project: Project, name: string): void {
  project.write({ [`../${name}`]: fixture(name) });
  // With -m the files are as new as the test, so that no checkpoint is ever old enough to be pruned.
  project.sh(`cd ..; tar -xzmpf ${name} --no-same-owner; rm ${name}`);
}

/** The project's own folder becomes the recorded `project/`, with `killed/` and `batch/` beside it. */
export function storedByRelease(project: Project): void {
  const relocated = (name: string) => fixture(name).toString().replaceAll(RECORDED_ROOT, project.root);

  unpack(project, 'files.tar.gz');

  for (const [folder, sessionId] of Object.entries(RELEASED_SESSIONS)) {
    const name = storedName(join(project.root, folder));
    renameAll(project.path(DATA), storedName(join(RECORDED_ROOT, folder)), name);
    project.write({ [`${DATA}/sessions/${name}/${sessionId}.jsonl`]: relocated(`${folder}.jsonl`) });
  }

  const digest = createHash('sha256').update(relocated('trusted.txt')).digest('hex');
  project.write({ [`${DATA}/trusted/${digest}`]: '', '../home/.config/tarn/config.json': fixture('config.json') });
}

const ATTEMPTS_ROOT = '/tmp/tarn-release-attempts';

/** The ids of the two runs of attempts. */
export const RELEASED_RUNS = { applied: '20270102-3ij1jk3e', failed: '20270102-v99nfd9l' };

/** The project's own folder becomes the one in which those runs were made. */
export function attemptsStoredByRelease(project: Project): void {
  unpack(project, 'attempts.tar.gz');
  renameAll(project.path(DATA), storedName(join(ATTEMPTS_ROOT, 'project')), storedName(project.cwd));
  for (const path of project.journalPaths()) {
    writeFileSync(path, readFileSync(path, 'utf8').replaceAll(ATTEMPTS_ROOT, project.root));
  }
}
