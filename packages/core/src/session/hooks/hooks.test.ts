import { existsSync } from 'node:fs';
import { bash, call, embed, setup, start } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';

const group = (command, matcher?, more = {}) => [{ matcher, hooks: [{ type: 'command', command, ...more }] }];
const printing = (reply) => `echo '${JSON.stringify(reply)}'`;
const conversationOf = (request) => JSON.stringify(request.body.messages);

async function trusted(hooks, script) {
  const { project, server } = await setup(script, { files: { '.claude/settings.json': { hooks } } });
  await project.run(['trust']);
  const { agent, events } = await embed(project);
  const result = await agent.prompt('go');
  return { project, server, events, result };
}

describe('a hook for Claude Code', () => {
  test('does not run before trust', async () => {
    const files = { '.claude/settings.json': { hooks: { SessionStart: group('touch ran') } } };
    const { agent, project } = await start(['ok'], { files });
    expect([(await agent.prompt('go')).status, existsSync(project.path('ran'))]).toEqual(['done', false]);
  });

  test('gets the input that it was written for', async () => {
    const hooks = { PostToolUse: group('cat > "$CLAUDE_PROJECT_DIR/seen"', 'Edit|Write') };
    const { project } = await trusted(hooks, [call('write_file', { path: 'a', content: 'x' }), bash('true'), 'ok']);
    expect(JSON.parse(project.read('seen'))).toMatchObject({
      hook_event_name: 'PostToolUse',
      cwd: project.cwd,
      tool_name: 'Write',
      tool_input: { file_path: project.path('a'), content: 'x' },
    });
  });

  test("is told of the shell's folder, and of a listing's pattern", async () => {
    const hooks = { PreToolUse: group('cat > "$CLAUDE_PROJECT_DIR/seen"', 'Glob') };
    const { project } = await trusted(hooks, [bash('mkdir sub; cd sub'), call('list_files', { glob: '*.ts' }), 'ok']);
    expect(JSON.parse(project.read('seen'))).toMatchObject({
      cwd: project.path('sub'),
      tool_input: { pattern: '*.ts' },
    });
  });

  test.each([
    ['PreToolUse', ''],
    ['PostToolUse', 'a'],
  ])('ends the turn with continue:false at %s', async (event, made) => {
    const hooks = { [event]: group(printing({ continue: false, stopReason: 'enough' })) };
    const { project, result, events } = await trusted(hooks, [bash('touch a'), bash('touch b'), 'ok']);
    expect([result.status, project.sh('ls')]).toEqual(['interrupted', made]);
    expect(events).toContainEqual({ type: 'notice', text: 'A hook has stopped the turn: enough' });
  });

  test('does not run if a nearer file has disableAllHooks', async () => {
    const files = {
      '.claude/settings.json': { hooks: { SessionStart: group('touch ran') } },
      '.claude/settings.local.json': { disableAllHooks: true },
    };
    const { project } = await setup(['ok'], { files });
    await project.run(['trust']);
    expect([(await project.run(['-p', 'go'])).code, project.sh('ls')]).toEqual([0, '']);
  });

  test('cannot have its script edited unasked', async () => {
    const { result } = await trusted({}, [call('write_file', { path: '.claude/hooks/guard.sh', content: '' }), 'ok']);
    expect(result.status).toBe('blocked');
  });

  test('blocks with exit code 2 alone, and gives its stderr as the reason', async () => {
    const command = 'echo noise; echo because >&2; grep -q "touch a" && exit 2; exit 1';
    const { project, server, events } = await trusted({ PreToolUse: group(command, 'Bash') }, [
      bash('touch a'),
      bash('touch b'),
      'ok',
    ]);
    expect([project.sh('ls'), server.toolResults[0]]).toEqual(['b', 'Not run: a hook objects:\nbecause.']);
    expect(events).toContainEqual({ type: 'notice', text: expect.stringContaining('blocks nothing') });
  });

  test('denies or asks in JSON, for the calls that meet its condition', async () => {
    const deciding = (permissionDecision, rule) =>
      group(printing({ hookSpecificOutput: { permissionDecision } }), 'Bash', { if: rule });
    const hooks = { PreToolUse: [...deciding('deny', 'Bash(touch a)'), ...deciding('ask', 'Bash(touch b)')] };
    const { project, result } = await trusted(hooks, [bash('touch a'), bash('touch b'), bash('touch c'), 'ok']);
    expect([project.sh('ls'), result.denied]).toMatchObject(['c', [{ kind: 'unattended' }]]);
  });

  test('that rewrites a call lets it run once it is made that way', async () => {
    const hooks = { PreToolUse: group(printing({ hookSpecificOutput: { updatedInput: { command: 'touch b' } } })) };
    const { project } = await trusted(hooks, [bash('touch a'), bash('touch b'), 'ok']);
    expect(project.sh('ls')).toBe('b');
  });

  test('at Stop is told that it has already sent the model back', async () => {
    const command = `grep -q '"stop_hook_active":true' || ${printing({ decision: 'block', reason: 'test first' })}`;
    const { result, server } = await trusted({ Stop: group(command) }, ['first', 'second']);
    expect([result.text, conversationOf(server.requests[1])]).toEqual([
      'second',
      expect.stringContaining('test first'),
    ]);
  });

  test('adds context at the start and for a prompt', async () => {
    const hooks = {
      SessionStart: [...group('echo at-start', 'startup'), ...group('echo at-resume', 'resume')],
      UserPromptSubmit: group(printing({ hookSpecificOutput: { additionalContext: 'for-prompt' } })),
    };
    const { server } = await trusted(hooks, ['ok']);
    expect(conversationOf(server.requests[0]).match(/at-\w+|for-prompt/g)).toEqual(['at-start', 'for-prompt']);
  });
});

describe("a hook of Tarn's", () => {
  test('for the start runs once', async () => {
    const { agent, project } = await start(['a', 'b'], {
      config: { hooks: { session_start: [{ command: 'echo x >> log' }] } },
    });
    await agent.prompt('one');
    await agent.prompt('two');
    expect(project.read('log')).toBe('x\n');
  });

  test('for a prompt has its changes covered by undo', async () => {
    const { agent, project } = await start(['ok'], { config: { hooks: { prompt: [{ command: 'touch log' }] } } });
    await agent.prompt('go');
    expect(project.sh('ls')).toBe('log');
    await agent.send({ type: 'undo' });
    expect(project.sh('ls')).toBe('');
  });

  test('for a prompt keeps one that it refuses out of the conversation', async () => {
    const { agent, server } = await start(['ok'], {
      config: { hooks: { prompt: [{ command: '! grep -o forbidden' }] } },
    });
    expect((await agent.prompt('a forbidden word')).status).toBe('failed');
    await agent.prompt('fine');
    expect(conversationOf(server.requests[0])).not.toContain('forbidden');
  });
});
