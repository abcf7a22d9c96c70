import { bash, start, USERS } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';
import { describeAlways } from '../journal/describe.ts';

const WITH_REMOTE =
  'git init -qb main; git commit -qm one --allow-empty; git init -q --bare ../remote; git remote add origin ../remote; git push -qu origin main; git commit -qm two --allow-empty; mkdir sub';
const unsandboxed = (command) => bash(command, { needs: 'unsandboxed' });

/** Answers the first question with "always", and the rest with no. Gives the questions. */
async function questionsAbout(calls, { options, ...rest }: any = {}) {
  const { agent, project } = await start([...calls, 'ok'], { ...rest, options: { approvals: true, ...options } });
  const questions = [];
  agent.on('event', (event) => {
    if (event.type !== 'approval_request') return;
    const isFirst = questions.push(event) === 1;
    void agent.send({ type: 'approve', callId: event.callId, allow: isFirst, always: isFirst });
  });
  await agent.prompt('go');
  return { project, questions, commands: questions.map(({ access }) => access.command) };
}

describe('"always" for a lifted sandbox', () => {
  test.each(USERS)('covers git push and no other command, as %s', async (user) => {
    const others = [
      'touch ../outside',
      'git push; touch ../outside',
      'git push > ../outside',
      'git push --receive-pack="touch ../outside"',
      'GIT_SSH_COMMAND=x git push',
      'git push | tail -1 ../outside',
    ];
    const calls = ['git push', 'git push', 'git push 2>&1 | tail -n 5', ...others].map(unsandboxed);
    const { project, commands } = await questionsAbout(calls, { user, before: WITH_REMOTE });
    expect(commands).toEqual(['git push', ...others]);
    expect(project.sh('git -C ../remote log -1 --format=%s main')).toBe('two');
  });

  test('covers neither another folder nor another part of the sandbox', async () => {
    const network = bash('git status', { needs: 'network' });
    const { questions } = await questionsAbout([network, unsandboxed('git status'), bash('cd sub'), network], {
      before: WITH_REMOTE,
    });
    expect(questions.map(({ always }) => always.rules)).toEqual([
      ['needs(network: git status)'],
      ['needs(unsandboxed: git status)'],
      ["needs(network: cd 'sub' && git status)"],
    ]);
  });

  test('is not offered for a command whose text does not say what it runs', async () => {
    const { questions } = await questionsAbout(['echo $(cat next)', 'echo *'].map(unsandboxed));
    expect(questions.map(({ always }) => always)).toEqual([undefined, undefined]);
  });
});

test('a rule that forbids lifting the sandbox for a command covers its other spellings', async () => {
  const { agent } = await start([unsandboxed('git -C . push origin'), unsandboxed('git status'), 'ok'], {
    options: { allow: ['needs(unsandboxed)'], deny: ['needs(unsandboxed: git push)'] },
  });
  expect((await agent.prompt('go')).denied).toMatchObject([{ kind: 'forbidden', subject: 'git -C . push origin' }]);
});

test("a question raised by the user's rule does not quote its syntax", async () => {
  const { questions } = await questionsAbout([bash('git tag a')], {
    config: { permissions: { ask: ['run(git tag)'] } },
  });
  expect(questions[0].reason).toBe('your settings ask about "git tag" commands');
});

test.each([
  ['run(npm test)', '"npm test" commands'],
  ['read(~/notes)', 'reading ~/notes'],
  ['write(.)', 'changes to the workspace'],
  ['host(registry.npmjs.org)', 'connections to registry.npmjs.org'],
  ['host(127.0.0.1:5432)', 'connections to port 5432 of this machine'],
  ['host([fd00::1]:80)', 'connections to [fd00::1]:80'],
  ['tool(mcp__db__query)', 'the tool mcp__db__query'],
  ['needs(unsandboxed: git push)', 'running "git push" outside the sandbox'],
])('%s is offered as: %s', (rule, words) => {
  expect(describeAlways({ rules: [rule], lasting: true })).toBe(`${words} in this project`);
});
