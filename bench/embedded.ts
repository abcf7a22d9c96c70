import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { bash, type Json, ModelServer, providerEnv } from '@tarn/testkit';
import { mb, ms, newProject, type Suite, stepOf } from './measure.ts';

const AGENTS = 50;
const STEPS = 20;

/** Each agent's prompt is its name, which it writes to its own log at every step. */
function script(_: number, body: Json) {
  const name = body.messages[0].content[0].text;
  return stepOf(body) < STEPS ? bash(`echo ${name} ${stepOf(body)} >> log`) : 'ok';
}

const expectedLog = (agent: number) => Array.from({ length: STEPS }, (_, step) => `agent${agent} ${step}\n`).join('');

export const embedded: Suite = async function* () {
  const { createAgent }: typeof import('@tarn/core') = createRequire(import.meta.url)(resolve('dist/core.cjs'));
  const server = await new ModelServer(script, { unchecked: true }).listen();
  const projects = Array.from({ length: AGENTS }, () => newProject());

  const bytesBefore = process.memoryUsage.rss();
  const started = performance.now();
  const agents = await Promise.all(
    projects.map(({ cwd, env }) => createAgent({ cwd, env: { ...env, ...providerEnv('anthropic', server.url) } })),
  );
  await Promise.all(agents.map((agent, n) => agent.prompt(`agent${n}`)));
  const time = performance.now() - started;
  const bytesEach = (process.memoryUsage.rss() - bytesBefore) / AGENTS;
  const crossed = projects.filter((project, n) => project.read('log') !== expectedLog(n));

  await Promise.all(agents.map((agent) => agent.close()));
  for (const project of projects) project.remove();
  server.close();
  yield [
    `${AGENTS} embedded agents, ${STEPS} writing steps each: time, memory for each, crossed logs`,
    ms(time),
    mb(bytesEach / 2 ** 20),
    String(crossed.length),
  ];
};
