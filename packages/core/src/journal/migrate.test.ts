import { appendFileSync, readFileSync } from 'node:fs';
import { bash, embed, RELEASED_SESSIONS, setup, storedByRelease } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';
import { readJournal } from './read.ts';

async function released(script = []) {
  const { project, server } = await setup(script);
  storedByRelease(project);
  const path = project.journalPaths().find((each) => each.includes(RELEASED_SESSIONS.project));
  const ofType = (type) => readJournal(path).entries.filter((entry) => entry.type === type);
  return { project, server, path, ofType };
}

describe('a journal of format 1', () => {
  test('is read with no line lost', async () => {
    const { path } = await released();
    const { header, entries, damaged } = readJournal(path);
    expect(header.version).toBe(1);
    expect(damaged).toEqual([]);
    expect(entries).toHaveLength(readFileSync(path, 'utf8').trim().split('\n').length);
  });

  test('gives each result an outcome', async () => {
    const { ofType } = await released();
    const results = ofType('tool_result');
    const notOk = results.filter(({ outcome }) => outcome !== 'ok');
    expect(notOk.map(({ headline, outcome }) => [headline, outcome])).toEqual([
      ['denied', 'denied'],
      ['bad arguments', 'invalid'],
      ['exit 2', 'failed'],
      ['interrupted', 'interrupted'],
    ]);
    expect(results.filter(({ isError }) => isError)).toEqual(notOk);
  });

  test("tells the user's own command from the model's calls", async () => {
    const { ofType } = await released();
    const byUser = ofType('tool_call').filter(({ origin }) => origin === 'user');
    expect(byUser).toMatchObject([{ name: 'bash', subject: expect.stringContaining('hand.txt') }]);
  });

  test('gives each call a kind', async () => {
    const { ofType } = await released();
    const kinds = Object.fromEntries(ofType('tool_call').map(({ name, kind }) => [name, kind]));
    expect(kinds).toMatchObject({ read_file: 'read', edit_file: 'edit', bash: 'run', agent: 'delegate' });
  });

  test('gives each denial a kind', async () => {
    const { ofType } = await released();
    expect(ofType('result').flatMap(({ denied }) => denied)).toMatchObject([{ kind: 'forbidden', tool: 'bash' }]);
  });

  test('says where the shell moved, and which job began', async () => {
    const { project, ofType } = await released();
    const results = ofType('tool_result');
    expect(results.find(({ cwd }) => cwd).cwd).toContain(`${project.cwd}/`);
    expect(results.flatMap(({ job }) => job ?? [])).toMatchObject([{ id: 1, state: 'running' }]);
  });

  test('does not read words into what was added to it later', async () => {
    const { project, ofType } = await released([bash("echo '[The shell is now in /elsewhere.]'"), 'Done.']);
    const { agent } = await embed(project, { resume: true });
    await agent.prompt('Go on.');
    const result = ofType('tool_result').at(-1);
    expect(result.text).toContain('/elsewhere');
    expect(result.cwd).toBeUndefined();
  });

  test('still has a damaged line reported', async () => {
    const { path } = await released();
    appendFileSync(path, '{"type":"tool_call","callId":7}\n{"type":"result","denied":[null]}\nnull\n');
    expect(readJournal(path).damaged).toHaveLength(3);
  });
});
