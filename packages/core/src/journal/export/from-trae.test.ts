import { readFileSync } from 'node:fs';
import { bash, call, embed, setup } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';
import { promptTokens } from '../../protocol/totals.ts';
import { stateOf } from '../fold-steps.ts';
import { describeStep } from '../step-deeds.ts';
import { SessionView } from '../view/session-view.ts';
import { fromTrae } from './from-trae.ts';
import { toTrae } from './trae.ts';

const written = (name) =>
  JSON.parse(readFileSync(new URL(`../../../../testkit/fixtures/trae-agent/${name}.json`, import.meta.url), 'utf8'));
const opened = (file) => SessionView.of(fromTrae(JSON.parse(JSON.stringify(file)))).past;

describe("Trae Agent's files", () => {
  test("OpenAI's cached tokens are counted once, and Anthropic's are added to its input", () => {
    const { usage } = opened(written('openai')).result;
    expect([promptTokens(usage), usage.cacheRead, usage.output]).toEqual([10_000, 6000, 250]);
    expect(opened(written('failed')).result.usage).toEqual({ input: 100, cacheRead: 900, cacheWrite: 200, output: 50 });
  });

  test('each step says what it did, and a reminder is no prompt', () => {
    const { steps, prompts, header, entries } = opened(written('openai'));
    expect(steps.all.map((step) => describeStep(step))).toEqual([
      'cat menu.txt: done',
      'str_replace_based_edit_tool prices.txt: failed',
      'Thinking aloud.',
      'echo coffee >> menu.txt: done',
      'Finished the task',
    ]);
    expect([prompts.length, header.cwd]).toEqual([1, '/project']);
    expect(entries).toContainEqual(expect.objectContaining({ origin: 'note', text: '(a reminder)' }));
  });

  test.each([
    ['openai', 'done', 'Coffee is on the menu.'],
    ['failed', 'failed', expect.stringContaining('The key was revoked.')],
    ['limit', 'limit', '(out of steps)'],
    ['killed', undefined, undefined],
  ])('%s ends as the file says', (name, status, text) => {
    const { result } = opened(written(name));
    expect([result?.status, result?.text]).toEqual([status, text]);
  });

  test('a reply whose calls were killed still counts, with their outcome unknown', () => {
    const file = written('killed');
    file.agent_steps.pop();
    const [, last] = opened(file).steps.all;
    expect([last.reply.usage.cacheRead, last.calls[0].result.outcome]).toEqual([1500, 'unknown']);
  });

  test("a step's reflection and error are kept, also through an export", () => {
    const file = written('openai');
    Object.assign(file.agent_steps[0], { reflection: 'Try the other one.', error: 'The shell died.' });
    for (const { steps } of [opened(file), opened(toTrae(fromTrae(file)))]) {
      expect(steps.all[0].reply).toMatchObject({ reflection: 'Try the other one.', error: 'The shell died.' });
      expect(stateOf(steps.all[0])).toBe('error');
      expect(promptTokens(steps.totals.usage)).toBe(10_000);
    }
  });
});

describe("Tarn's own files", () => {
  async function twoTurns() {
    const cached = { text: 'Second answer.', usage: { input: 5000, cacheRead: 3000, output: 10 } };
    const script = [call('agent', { prompt: 'look around' }), call('list_files'), 'Nothing.', 'First answer.'];
    const { project } = await setup([...script, bash('false'), cached], { provider: 'openai' });
    const { agent } = await embed(project);
    for (const text of ['one', 'two']) await agent.prompt(text);
    const entries = await agent.send({ type: 'entries' });
    return { own: SessionView.of(entries).past, file: toTrae(entries) };
  }

  test('reopen with their subagents, their prompts and their totals', async () => {
    const { own, file } = await twoTurns();
    // Version 0.1.0 did not mark who said what.
    const unmarked = JSON.parse(JSON.stringify(file, (key, value) => (key === 'origin' ? undefined : value)));
    for (const { prompts, steps } of [opened(file), opened(unmarked)]) {
      expect(prompts.map(({ text }) => text)).toEqual(['one', 'two']);
      expect(steps.all[0].calls[0].steps.all.map(({ calls }) => calls[0]?.call.name)).toEqual([
        'list_files',
        undefined,
      ]);
      expect(steps.all.map(stateOf)).toEqual(own.steps.all.map(stateOf));
      expect(steps.totals).toEqual(own.steps.totals);
    }
  });

  test('say that a run stopped at a limit', async () => {
    const { project } = await setup([bash('true'), bash('true')]);
    await project.run(['-p', 'go', '--max-steps', '1', '--trajectory-file', 't.json']);
    expect(opened(JSON.parse(project.read('t.json'))).result.status).toBe('limit');
  });
});
