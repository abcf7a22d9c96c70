import { expect, test } from 'vitest';
import { findCommand, USER_COMMANDS } from './table.ts';

const find = (text) => findCommand(text, USER_COMMANDS, [{ name: 'tidy' }]);

test.each(['undo that', '/usr/bin/env is missing', '/tmp is full', '/tidy', '/tidy now'])(
  '%j is for the model',
  (text) => {
    expect(find(text)).toBeUndefined();
  },
);

test('a command is found whatever its case and the blanks around it', () => {
  expect(find('  /UNDO\n')).toMatchObject({ name: 'undo', waitsForIdle: true });
});

test('a lone name that is no command fails, and names itself', async () => {
  await expect(find('/udno').run(undefined)).rejects.toThrow('no command /udno');
});

test('a command that takes nothing refuses what follows it', async () => {
  await expect(find('/diff of yesterday').run(undefined)).rejects.toThrow('takes nothing');
});
