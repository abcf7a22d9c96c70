import { describe, expect, test } from 'vitest';
import { currentBranch } from '../branch.ts';
import { AT_REST, describeActivity } from './activity.ts';
import { SessionView } from './session-view.ts';

const usage = { input: 100, output: 10, cacheRead: 0, cacheWrite: 0 };
const prompt = (text) => ({ type: 'user', origin: 'prompt', text });
const reply = (text, costUsd = 1, more = {}) => ({
  type: 'reply',
  blocks: [{ type: 'text', text }],
  stop: 'end',
  usage,
  costUsd,
  ms: 1,
  ...more,
});
const result = (more = {}) => ({ type: 'result', status: 'done', text: 'Done.', ...more });
const rewindTo = (parent) => ({ type: 'rewind', parent });
const question = (callId) => ({ type: 'approval_request', callId, name: 'bash', origin: 'model' });
const job = { id: 1, command: 'serve', state: 'running', status: 'running', tail: '' };

/** Events as a journal holds them. Their ids count from 1. */
const journal = (...events) =>
  events.map((event, index) => ({ id: index + 1, parent: index || null, agent: 'main', time: 0, ...event }));

function after(...events) {
  const view = new SessionView();
  for (const event of events) view.apply(event);
  return view;
}

describe('during a turn', () => {
  const [begin, answer, end] = journal(prompt('go'), reply('Hello'), result());

  test('the reply so far is gathered until it is recorded', () => {
    const view = after(
      begin,
      { type: 'reasoning_delta', text: 'Hm.' },
      { type: 'text_delta', text: 'Hel' },
      { type: 'text_delta', text: 'lo' },
    );
    expect(view.activity).toMatchObject({ running: true, draft: { text: 'Hello', reasoning: 'Hm.' } });
    view.apply(answer);
    expect([view.activity.draft, view.past.lastAnswer]).toEqual([undefined, 'Hello']);
  });

  test('a retry takes back the reply so far', () => {
    const [, retry] = journal({}, { type: 'retry' });
    const { activity } = after(begin, { type: 'text_delta', text: 'Half' }, retry);
    expect([activity.draft.text, describeActivity(activity)]).toEqual(['', 'Retrying']);
  });

  test("a subagent's reply and result end neither the draft nor the turn", () => {
    const [, ...inner] = journal({}, reply('Inner', 1, { agent: 'call_1' }), result({ agent: 'call_1' }));
    const view = after(begin, { type: 'text_delta', text: 'Outer' }, ...inner);
    expect(view.activity).toMatchObject({ running: true, draft: { text: 'Outer' } });
    expect([view.past.lastAnswer, view.past.result, view.spent.costUsd]).toEqual(['', undefined, 1]);
  });

  test('a question is open until it is answered', () => {
    const view = after(begin, question('a'), question('b'), { type: 'approval_answered', callId: 'a', allow: true });
    expect(view.activity.approvals).toEqual([question('b')]);
  });

  test('waiting messages are those that the core last listed', () => {
    const messages = [{ id: 2, text: 'second' }];
    const view = after(
      begin,
      { type: 'waiting', messages: [{ id: 1, text: 'first' }, ...messages] },
      { type: 'waiting', messages },
    );
    expect(view.activity.waiting).toEqual(messages);
  });

  test('a job outlasts its turn', () => {
    const { activity } = after(begin, { type: 'jobs', jobs: [job] }, answer, end);
    expect(activity).toEqual({ ...AT_REST, jobs: [job] });
  });

  test('a crash ends the turn with its questions, messages and jobs', () => {
    const crash = { ...end, id: -1, status: 'failed', crashed: true };
    const waiting = { type: 'waiting', messages: [{ id: 1, text: 'also' }] };
    const view = after(begin, { type: 'jobs', jobs: [job] }, question('a'), waiting, crash);
    expect([view.activity, view.past.result, view.lastId]).toEqual([AT_REST, crash, 1]);
  });

  test('a client that joins late gets the same view from the entries and the activity as JSON', () => {
    const early = after(begin, { type: 'text_delta', text: 'Hel' }, question('a'));
    const late = SessionView.of([begin]);
    late.activity = JSON.parse(JSON.stringify(early.activity));
    for (const view of [early, late]) view.apply({ type: 'text_delta', text: 'lo' });
    expect(late.activity).toEqual(early.activity);
  });
});

test('a stored turn that never ended is not taken to be running', () => {
  expect(SessionView.of(journal(prompt('go'))).activity).toEqual(AT_REST);
});

test('an entry that comes twice counts once', () => {
  const entries = journal(prompt('go'), reply('Hello'));
  const view = SessionView.of(entries);
  view.apply(entries[1]);
  expect([view.past.steps.all.length, view.spent.costUsd]).toEqual([1, 1]);
});

test('a call is known by its request, its start, its changes and its result', () => {
  const request = { type: 'call', id: 'c', name: 'bash', arguments: '{}' };
  const entries = journal(
    reply('', 1, { blocks: [request] }),
    { type: 'tool_call', callId: 'c' },
    { type: 'tool_result', callId: 'c' },
    { type: 'checkpoint', callId: 'c', by: 'agent', files: [] },
  );
  const [, start, ending, checkpoint] = entries;
  expect(SessionView.of(entries).past.calls.get('c')).toEqual({ request, start, result: ending, checkpoint });
});

describe('after rewinds', () => {
  // The second rewind goes back over the first.
  const entries = journal(
    prompt('one'),
    reply('First', 1),
    prompt('two'),
    reply('Second', 2),
    prompt('three'),
    reply('Third', 4),
    rewindTo(4),
    prompt('three again'),
    reply('Fourth', 8),
    rewindTo(2),
    prompt('two again'),
    reply('Fifth', 16),
  );

  function caughtUp() {
    const view = SessionView.of(entries.slice(0, 4));
    for (const entry of currentBranch(entries)) view.add(entry);
    return view;
  }
  const views = {
    'followed live': () => after(...entries),
    resumed: () => SessionView.of(currentBranch(entries)),
    'given a branch of a branch': () => SessionView.of(currentBranch(currentBranch(entries))),
    'that missed both and caught up': caughtUp,
  };

  test.each(Object.keys(views))('a view %s holds only what was kept', (how) => {
    expect(views[how]().past.prompts.map(({ text }) => text)).toEqual(['one', 'two again']);
  });

  test.each(Object.keys(views))('a view %s counts every dollar once', (how) => {
    const { spent, past } = views[how]();
    expect([spent.costUsd, spent.usage.input, past.steps.rewoundTotals.costUsd]).toEqual([31, 500, 14]);
  });
});
