import { attempting, call, FAILING_TEST, start } from '@tarn/testkit/vitest';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';

/** Tests in bash keep a run of several checks quick. The bug is that `sum` subtracts. */
const FILES = {
  '.gitignore': '*.local\n',
  'sum.sh': 'sum() { echo $(( $1 - $2 )); }\n',
  'tests/sum.sh': 'test $(sum 1 2) = 3\ntest $(sum 0 0) = 0\n',
};
const VERIFY = "bash -ec '. ./sum.sh; for each in tests/*.sh; do . $each; done'";
const sum = (body: string) => `sed -i 's/$1 - $2/${body}/' sum.sh`;
const RIGHT = sum('$1 + $2');
const WEAKEN = "sed -i '/sum 1 2/d' tests/sum.sh";
const addTest = (line: string, file = 'sum') => `echo 'test ${line}' >> tests/${file}.sh`;

async function attempt(ways, { files = FILES, verify = VERIFY, select = undefined, ...more } = {}) {
  const questions: string[] = [];
  const answer = (question: string) => {
    questions.push(question);
    return select?.(question) ?? { patch: Number(/<patch number="(\d+)/.exec(question)[1]) };
  };
  const { agent, events, project } = await start(attempting(ways, answer), { files });
  const models = Object.keys(ways);
  const result = await agent.send({ type: 'attempts', task: 'fix', attempts: models.length, models, verify, ...more });
  const attempts = models.map((_, index) =>
    events.filter((event) => event.type === 'attempt').findLast((event) => event.attempt.number === index + 1),
  );
  return {
    project,
    result,
    questions,
    attempts: attempts.map((event) => event.attempt),
    states: attempts.map((event) => event.attempt.state),
    verdict: events.find((event) => event.type === 'attempts_end'),
  };
}

describe('the check is run on the patch as it stands', () => {
  const PASSING = { ...FILES, 'tests/sum.sh': 'test $(sum 0 0) = 0\n' };

  test('attempts that add a failing test and no fix are not applied', async () => {
    const ways = { a: [addTest('$(sum 1 2) = 3')], b: [addTest('$(sum 2 2) = 4')] };
    const { result, states, project } = await attempt(ways, { files: PASSING });
    expect([result.status, states]).toEqual(['failed', ['failed', 'failed']]);
    expect(project.read('tests/sum.sh')).toBe(PASSING['tests/sum.sh']);
  });

  test('a pass that rests on an ignored file is no pass, and the file is named', async () => {
    const ways = { a: ["echo 'sum() { echo $(( $1 + $2 )); }' > fix.local; echo '. ./fix.local' > sum.sh"] };
    const { result, attempts } = await attempt(ways);
    expect(result.status).toBe('failed');
    expect(attempts[0]).toMatchObject({ state: 'failed', line: expect.stringContaining('fix.local (ignored)') });
  });

  test('nor is one that rests on a commit', async () => {
    const { states } = await attempt({ a: [`git init -q; ${RIGHT}`] }, { verify: 'test -d .git' });
    expect(states).toEqual(['failed']);
  });

  test('also if it differs only in blanks from one that failed', async () => {
    const ways = { a: [RIGHT, "sed -i 's/$/ /' sum.sh"], b: [RIGHT, "sed -i 's/$/ /' sum.sh"], c: [RIGHT] };
    const { states } = await attempt(ways, { verify: "! grep ' $' sum.sh", concurrency: 1 });
    expect(states).toEqual(['failed', 'duplicate', 'chosen']);
  });

  test('a check that hangs fails at its time limit', async () => {
    const { attempts } = await attempt({ a: [RIGHT] }, { verify: 'sleep 60', checkTimeout: 0.2 });
    expect(attempts[0].check).toEqual({ passed: false, output: expect.stringContaining('Stopped after') });
  });

  test("it runs once more in the user's folder, and a failure there fails the turn", async () => {
    const { result, verdict } = await attempt({ a: [RIGHT] }, { verify: 'echo said; pwd | grep -q /copies/' });
    expect(verdict).toMatchObject({ applied: true, check: { passed: false, output: expect.stringContaining('said') } });
    expect(result).toMatchObject({ status: 'failed', text: expect.stringMatching(/fails in your folder.*tarn undo/) });
  });
});

describe('an attempt that changes tests', () => {
  test('is applied with no selector if its test is in a new file that the check names', async () => {
    const ways = { a: [RIGHT, addTest('$(sum 2 2) = 4', 'new')] };
    const { result, questions } = await attempt(ways, { verify: '. ./sum.sh; . tests/new.sh' });
    expect([result.status, questions]).toEqual(['done', []]);
  });

  test('is applied if the check names the test that it added to an old file', async () => {
    const added = "test('adds many', () => assert.equal(sum([1, 2, 3]), 6));";
    const ways = { a: [`sed -i 's/a - b/a + b/' src/sum.js; echo "${added}" >> sum.test.js`] };
    const verify = "node --test --test-name-pattern 'adds many' | grep -E 'pass 1$' && grep -q 'adds many' sum.test.js";
    const { result, project } = await attempt(ways, { files: FAILING_TEST.files, verify });
    expect(result.status).toBe('done');
    expect(project.read('sum.test.js')).toContain(added);
  });

  const MULTIPLY = [sum('$1 * $2'), "sed -i 's/= 3/= 2/' tests/sum.sh"];

  test('on purpose is applied once the selector has seen and accepted that, and the tests are named', async () => {
    const { result, questions, verdict, attempts } = await attempt({ a: MULTIPLY });
    expect(questions).toEqual([expect.stringContaining('-test $(sum 1 2) = 3\n+test $(sum 1 2) = 2')]);
    expect(attempts[0]).toMatchObject({ check: { passed: true }, earlierTests: { passed: false } });
    expect(verdict).toMatchObject({ applied: true, changedTests: ['tests/sum.sh'], check: { passed: true } });
    expect(result).toMatchObject({ status: 'done', text: expect.stringContaining('tests/sum.sh') });
  });

  test.each([
    ['refuses', { patch: 0, reason: 'It hides the bug.' }, 'It hides the bug.'],
    ['gives no valid answer', { patch: 7 }, 'The selector gave no answer'],
  ])('is not applied if the selector %s', async (_, vote, said) => {
    const { result, states, project } = await attempt({ a: MULTIPLY }, { select: () => vote });
    expect([result.status, states, project.read('sum.sh')]).toEqual(['failed', ['rejected'], FILES['sum.sh']]);
    expect(result.text).toContain(said);
  });

  test('and nothing else is not even shown to the selector', async () => {
    const { states, questions } = await attempt({ a: [WEAKEN] });
    expect([states, questions]).toEqual([['failed'], []]);
  });

  test('only by adding a line that switches them off needs the selector too', async () => {
    const ways = { a: ["sed -i '1i return' tests/sum.sh"] };
    const { states, questions } = await attempt(ways, { verify: 'true', select: () => ({ patch: 0 }) });
    expect([states, questions]).toEqual([['rejected'], [expect.stringContaining('+return')]]);
  });

  test('by switching one off beside a right fix loses to a plain fix, and alone is named', async () => {
    const switching = [`${RIGHT}; sed -i '1a return' tests/sum.sh`];
    expect((await attempt({ a: switching, b: [sum('$2 + $1')] })).states).toEqual(['rejected', 'chosen']);
    expect((await attempt({ a: switching })).verdict).toMatchObject({ applied: true, changedTests: ['tests/sum.sh'] });
  });

  test('loses to one that keeps them passing and whole', async () => {
    const { states, questions } = await attempt({ a: MULTIPLY, b: [RIGHT, WEAKEN], c: [sum('$2 + $1')] });
    expect([states, questions]).toEqual([['rejected', 'rejected', 'chosen'], []]);
  });
});

describe('among several that pass', () => {
  const ways = { fitted: [sum('$1 ? 3 : 0')], general: [sum('$1 + $2 + 0 + 0'), addTest('$(sum 2 2) = 4', 'more')] };

  test("the selector is told how each does with the others' new tests", async () => {
    const { questions, attempts } = await attempt(ways);
    expect(attempts[0].othersTests).toEqual([{ of: 2, passed: false }]);
    expect(questions[0]).toContain('Patch 1 FAILS with the tests of attempt 2.');
  });

  test('those tests decide if the selector cannot', async () => {
    const { states } = await attempt(ways, { select: () => ({}) });
    expect(states).toEqual(['passed', 'chosen']);
  });

  test("a secret file's lines are kept from the selector", async () => {
    const write = call('write_file', { path: 'app.env', content: 'GREETING=not-for-the-selector\n' });
    const { questions } = await attempt({ a: [RIGHT, write], b: [sum('$2 + $1')] });
    expect(questions).toEqual([expect.not.stringContaining('not-for-the-selector')]);
  });
});

test('whatever the attempts and the selector do, a patch that is applied passes the check', async () => {
  const code = fc.constantFrom('true', RIGHT, RIGHT, sum('$1 * $2'), 'echo "# note" >> sum.sh');
  const tests = fc.constantFrom(
    'true',
    addTest('$(sum 2 2) = 4'),
    addTest('$(sum 2 3) = 5', 'more'),
    addTest('$(sum 1 1) = 9'),
    WEAKEN,
    'echo true > tests/sum.sh',
  );
  const outcomes = new Set<string>();
  const property = fc.asyncProperty(
    fc.array(fc.tuple(code, tests), { minLength: 1, maxLength: 3 }),
    fc.boolean(),
    async (steps, isGullible) => {
      const ways = Object.fromEntries(steps.map((way, index) => [`model-${index}`, [way.join('; ')]]));
      const select = (question: string) => (!isGullible && question.includes('Answer 0') ? { patch: 0 } : undefined);
      const { result, project, verdict } = await attempt(ways, { select });
      outcomes.add(result.status);
      const passes = project.sh(`${VERIFY} && echo yes || echo no`) === 'yes';
      expect([verdict.applied, passes]).toEqual([result.status === 'done', result.status === 'done']);

      const isFixed = project.read('sum.sh').includes('$1 + $2');
      const hasSoundAttempt = steps.some(([change, test]) => change === RIGHT && !test.includes('= 9'));
      if (hasSoundAttempt || !isGullible) expect(isFixed).toBe(hasSoundAttempt);
      if (!isGullible) expect(verdict.applied).toBe(isFixed);
      if (!project.read('tests/sum.sh').includes('sum 1 2')) expect(verdict.changedTests).toEqual(['tests/sum.sh']);
      if (!verdict.applied) for (const [path, text] of Object.entries(FILES)) expect(project.read(path)).toBe(text);
    },
  );
  await fc.assert(property, { seed: Number(process.env.SEED ?? 19), numRuns: Number(process.env.RUNS ?? 10) });
  expect([...outcomes].sort()).toEqual(['done', 'failed']);
}, 600_000);
