import { lstatSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bash, call, setup, useOwnCodeCache } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';

const STRAYS = {
  'a .DS_Store': (folder) => writeFileSync(join(folder, '.DS_Store'), Buffer.from([0, 0, 0, 1])),
  'a ._ file for each entry': (folder) => {
    for (const name of readdirSync(folder)) writeFileSync(join(folder, `._${name}`), Buffer.from([0, 5, 22, 7]));
  },
  "a file of the user's": (folder) => writeFileSync(join(folder, 'notes.jsonl'), '{}\n'),
  'a folder': (folder) => mkdirSync(join(folder, '20200101-folder.jsonl')),
  'a link that leads nowhere': (folder) => symlinkSync('nowhere', join(folder, '20200101-link.jsonl')),
};

const turn = (name) => [call('write_file', { path: name, content: 'x' }), bash(`echo ${name} >> log`), 'Done.'];

describe.each(Object.entries(STRAYS))("with %s in every one of Tarn's folders", (_, leaveStray) => {
  async function afterFirstTurn() {
    const { project } = await setup([...turn('first'), ...turn('second')], { files: { log: '' } });
    useOwnCodeCache(project);
    project.configure({});
    project.sh('git init -q; git add log; git commit -qm log');
    const tarn = async (...args) => {
      const { code, stdout, stderr } = await project.run(args);
      expect(code, stdout + stderr).toBe(0);
      return stdout;
    };
    await tarn('-p', 'The first turn.');
    const paths = readdirSync(project.home, { recursive: true }).map((name) => join(project.home, name));
    const folders = paths.filter((path) => lstatSync(path).isDirectory());
    for (const folder of folders) leaveStray(folder);
    return { project, tarn };
  }

  test('only the real session is listed', async () => {
    const { tarn } = await afterFirstTurn();
    expect(await tarn('sessions', '--all')).toMatch(/^ID.*\n.* The first turn\.\n$/);
  });

  test('the session takes another turn', async () => {
    const { project, tarn } = await afterFirstTurn();
    await tarn('-c', '-p', 'The second turn.');
    expect(project.sh('cat log second')).toBe('first\nsecond\nx');
  });

  test('the turn is undone', async () => {
    const { project, tarn } = await afterFirstTurn();
    await tarn('undo');
    expect(project.sh('git status --porcelain')).toBe('');
  });
});
