// Seatbelt cannot run here, so these read the generated profile as it would: of the rules that match, the last counts.
import { readFileSync } from 'node:fs';
import { scratchProject } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';
import { SecretFiles } from '../../workspace/secrets/files.ts';
import { Workspace } from '../../workspace/workspace.ts';
import { Planner } from './planner.ts';
import { seatbelt } from './seatbelt.ts';
import { StandIns } from './stand-ins.ts';
import { describeSandbox } from './words.ts';

const FILES = {
  '../home/code/app/.env': 'A=1',
  '../home/code/app/src/a': '',
  '../home/code/other/a': '',
  '../home/.npmrc': 'registry=http://127.0.0.1/',
  '../home/.ssh/id': '',
  '../home/.cargo/credentials.toml': '',
  '../home/Library/Caches/go-build/a': '',
  '../home/Library/Mail/a': '',
};

async function profileFor(grants = {}, files = {}) {
  const project = scratchProject({ ...FILES, ...files });
  const { home } = project;
  const root = `${home}/code/app`;
  const scratch = `${project.root}/tmp`;
  project.sh(`git init -q ${root}`);
  const made = () => false;
  const planner = new Planner(
    {
      settings: { env: project.env, ownFolders: [], ownFiles: [], secrets: [] },
      workspace: new Workspace({ root, home, redact: (value) => value }),
      secretFiles: new SecretFiles({ git: () => 'git', made, redactFromNowOn: () => {} }),
      standIns: new StandIns(scratch, false),
      denied: () => () => false,
      deniedPlaces: () => [],
      store: `${home}/.local/share/tarn/caches/app`,
      made,
      scratch,
      canMount: false,
    },
    seatbelt,
  );
  planner.redactSettings();
  const { plan, variables } = await planner.plan({
    network: false,
    secrets: false,
    readOnly: false,
    readable: [],
    unkept: [],
    ...grants,
  });
  const [, profile] = seatbelt.argumentsFor(plan, `${scratch}/shells/one`);

  const allows = (operation: 'read' | 'write', path: string) => {
    const matching = profile.split('\n').filter((rule) => {
      if (!(operation === 'read' ? /file-read(\*|-data)/ : /file-write\*/).test(rule)) return false;
      const folders = [...rule.matchAll(/\(subpath "(.*?)"\)/g)].map(([, folder]) => folder);
      const patterns = [...rule.matchAll(/\(regex #"(.*?)"\)/g)].map(([, source]) => new RegExp(source));
      if (!folders.length && !patterns.length) return true;
      return folders.some((folder) => `${path}/`.startsWith(`${folder}/`)) || patterns.some((each) => each.test(path));
    });
    return matching.at(-1)?.startsWith('(allow') ?? false;
  };
  const rights = (path: string) => (allows('read', path) ? 'r' : '') + (allows('write', path) ? 'w' : '');
  return { profile, rights, variables, home, root };
}

test('the profile starts by denying everything', async () => {
  const { profile } = await profileFor();
  expect(profile).toMatch(/^\(version 1\)\n\(deny default\)\n/);
  expect(profile).not.toMatch(/allow default|launchservicesd|SecurityServer|pasteboard/);
});

test("the workspace is writable, less its secrets and git's settings", async () => {
  const { rights, root } = await profileFor();
  const names = ['src/a', '.git/index', '.git/config', '.git/hooks/pre-commit', '.env'];
  expect(names.map((name) => rights(`${root}/${name}`))).toEqual(['rw', 'rw', 'r', 'r', '']);
});

test('the home folder is closed but for toolchains', async () => {
  const { rights, home } = await profileFor();
  const names = [
    '.npmrc',
    'Library/Caches/go-build/a',
    '.cargo/credentials.toml',
    '.ssh/id',
    'Library/Mail/a',
    'code/other/a',
  ];
  expect(names.map((name) => rights(`${home}/${name}`))).toEqual(['r', 'r', '', '', '', '']);
});

test('npm is pointed at a copy of its settings, without the token that could publish', async () => {
  const settings = 'fund=false\n//registry.npmjs.org/:_authToken=hush';
  const { rights, variables, home } = await profileFor({}, { '../home/.npmrc': settings });
  expect([rights(`${home}/.npmrc`), rights(variables.NPM_CONFIG_USERCONFIG)]).toEqual(['', 'r']);
  expect(readFileSync(variables.NPM_CONFIG_USERCONFIG, 'utf8')).toBe('fund=false\n');
});

test('Go gets a cache that it can write', async () => {
  const { rights, variables } = await profileFor();
  expect([rights(variables.GOCACHE), rights(variables.GOMODCACHE)]).toEqual(['rw', 'rw']);
});

test("mktemp can write where it does, and other sessions' folders there are closed", async () => {
  const { rights } = await profileFor();
  const temporary = '/private/var/folders/ab/cdef/T';
  expect([`${temporary}/tmp.x`, `${temporary}/tarn-x/shells/a`, '/private/tmp/x'].map(rights)).toEqual(['rw', '', 'r']);
});

test('in read-only mode the workspace cannot be written', async () => {
  const { rights, root } = await profileFor({ readOnly: true });
  expect([rights(`${root}/src/a`), rights(`${root}/.git/index`)]).toEqual(['r', 'r']);
});

test('only a command that was given the network reaches past loopback', async () => {
  const remotes = async (network) => (await profileFor({ network })).profile.match(/\(remote ip[^)]*\)/g);
  expect([await remotes(false), await remotes(true)]).toEqual([['(remote ip "localhost:*")'], ['(remote ip)']]);
});

test('the model is not told that /tmp is writable', () => {
  const project = scratchProject({ '../bin/sandbox-exec': '' });
  expect(describeSandbox('auto', { PATH: `${project.root}/bin` }, project.cwd, 'darwin')).toContain('but not in /tmp');
});
