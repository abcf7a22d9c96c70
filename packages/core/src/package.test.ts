import { execFile } from 'node:child_process';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { bash, call, FAILING_TEST, onTerminal, REPOSITORY, setup } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';
import { version } from '../package.json' with { type: 'json' };

const SNIPPET = `import { createAgent, type Event } from '@tarn/core';
import * as z from 'zod';
const draw = (event: Event) => event.type === 'tool_call' && console.log(event.name);
const agent = await createAgent({ cwd: process.cwd(), provider: 'anthropic', mode: 'auto' });
agent.on('event', (event) => draw(event));
const result = await agent.prompt('Fix the failing test');
console.log(result.status);
await agent.close();
const count = async () => {
  const { output } = await agent.prompt('Count', { outputSchema: z.object({ n: z.number() }) });
  return output?.n satisfies number | undefined;
};
// @ts-expect-error
if (!result) await createAgent({ mode: 'no such mode' });`;

test('the packed core alone is enough for the documented programs', async () => {
  const { project, server } = await setup(FAILING_TEST.script, {
    files: { ...FAILING_TEST.files, '../host/package.json': { type: 'module' }, '../host/snippet.ts': SNIPPET },
  });
  const host = project.path('../host');
  const run = async (cwd, env, program, ...args) => (await promisify(execFile)(program, args, { cwd, env })).stdout;
  // Only npm gets the real environment, for its registry. It runs none of Tarn.
  await run(REPOSITORY, process.env, 'npm', 'pack', '-w', 'packages/core', '--pack-destination', host);
  await run(
    host,
    process.env,
    'npm',
    'install',
    '--ignore-scripts',
    '--prefer-offline',
    '--no-audit',
    `./tarn-core-${version}.tgz`,
  );
  expect(readdirSync(`${host}/node_modules`).join()).not.toMatch(/react|ink/);
  const options = [
    '--strict',
    '--module',
    'nodenext',
    '--target',
    'es2022',
    '--types',
    'node',
    '--typeRoots',
    `${REPOSITORY}node_modules/@types`,
  ];
  await run(host, project.env, `${REPOSITORY}node_modules/.bin/tsc`, ...options, 'snippet.ts');
  expect(await run(project.cwd, project.env, 'node', `${host}/snippet.js`)).toBe(
    'bash\nripgrep\nread_file\nedit_file\nbash\ndone\n',
  );

  cpSync(`${REPOSITORY}examples`, host, { recursive: true });
  server.script = [
    ...FAILING_TEST.script,
    call('count_stock', { item: 'nuts' }),
    '{"reorder": ["nuts"]}',
    bash('ls', { needs: 'network' }),
    'Listed.',
  ];
  expect(await run(project.cwd, project.env, 'node', `${host}/custom-tool.mjs`)).toBe("{ reorder: [ 'nuts' ] }\n");
  expect(server.toolResults).toEqual(['{"item":"nuts","count":8}']);

  expect(readFileSync(`${host}/readline.mjs`, 'utf8').split('\n').length).toBeLessThan(50);
  const app = onTerminal(project, [`${host}/readline.mjs`], { program: process.execPath });
  for (const [shown, typed] of [
    ['>', 'list'],
    ['Allow?', 'y'],
    [/Listed\.\n>/, '\x04'],
  ])
    await app.see(shown).then(() => app.send(typed));
  expect(await app.exited).toBe(0);
}, 120_000);
