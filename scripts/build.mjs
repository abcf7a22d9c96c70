// Installs the dependencies and bundles Tarn into dist/, each only if it is out of date.
// It must run on a bare clone, so it imports nothing from outside Node until the install is done.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

function refuse(message) {
  console.error(message);
  process.exit(2);
}

if (process.platform === 'win32') {
  refuse(
    'Tarn does not run on Windows itself. Install and run it inside WSL: https://learn.microsoft.com/windows/wsl/install',
  );
}

/** The bundler and Vitest ask for a later Node than the built program does. */
function requireNodeForBuilding() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major > 22 || (major === 22 && minor >= 12) || (major === 20 && minor >= 19)) return;
  refuse(`Building Tarn needs Node 22.12 or later, or Node 20 from 20.19 on. This is Node ${process.versions.node}.`);
}

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const read = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : '');
const filesIn = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
const wanted = JSON.parse(read('package-lock.json')).packages;

const missing = ([path, { version, optional }]) =>
  path.includes('node_modules/') &&
  !optional &&
  JSON.parse(read(`${path}/package.json`) || '{}').version !== version &&
  version;
if (Object.entries(wanted).some(missing)) {
  requireNodeForBuilding();
  // The flags undo those of an outer `npm install --global`, which runs this when it installs from git.
  const flags = ['--global=false', '--location=project', '--include=dev', '--ignore-scripts', '--prefix', '.'];
  execFileSync('npm', ['ci', ...flags, '--loglevel=error'], { stdio: ['ignore', 2, 2] });
}

const sources = ['packages/core/src', ...readdirSync('apps').map((app) => `apps/${app}/src`)]
  .filter(existsSync)
  .flatMap(filesIn)
  .filter((path) => /\.\w+$/.test(path) && !/\.test\./.test(path));
const hash = createHash('sha256');
for (const path of [...sources.sort(), 'package.json', 'package-lock.json', 'scripts/bundle.mjs', 'apps/web/build.mjs'])
  hash.update(path + read(path));
const buildId = hash.digest('hex').slice(0, 16);

if (read('dist/build-id') !== buildId) {
  requireNodeForBuilding();
  rmSync('dist', { recursive: true, force: true });
  await (await import('./bundle.mjs')).bundle(buildId);
  writeFileSync('dist/build-id', buildId);
}
