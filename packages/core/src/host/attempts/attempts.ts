// Best of several: each attempt is an agent in a copy of the workspace, and only the winner's patch comes back.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { movePaths } from '../../base/paths.ts';
import { count, oneLine } from '../../base/wording.ts';
import { dataFolder } from '../../config/folders.ts';
import { optionsFor } from '../../config/settings.ts';
import { bareResult, messageOf, UsageError } from '../../protocol/failure.ts';
import type { AgentOptions, Denial, Result } from '../../protocol/index.ts';
import { addTotals, NO_TOTALS } from '../../protocol/totals.ts';
import { type Agent, createAgent } from '../agent.ts';
import { requireCommands } from '../inspect/require-commands.ts';
import type { Attempt } from './attempt.ts';
import { Fleet, modelOptions } from './fleet.ts';
import type { AttemptsPlan } from './plan.ts';
import { select } from './select.ts';

const LIMIT = 64;
const MANIFEST = /^diff --git .*\/(package\.json|pyproject\.toml|requirements.*\.txt|Gemfile|composer\.json)$/m;

async function runAttempt(
  attempt: Attempt,
  agent: Agent,
  plan: AttemptsPlan & { cwd: string },
  verdicts: Map<string, Attempt>,
  update: (change: Partial<Attempt>) => void,
): Promise<Result> {
  update({ state: 'running', model: agent.info.model, sessionId: agent.info.sessionId });
  agent.on('event', (event) => {
    if (event.type === 'summary') update({ line: `${event.task}: ${event.details}` });
    if (event.type === 'reply' || event.type === 'side_call')
      update({ ...addTotals(attempt, event), steps: attempt.steps + Number(event.type === 'reply') });
  });
  const result = await agent.prompt(plan.task);
  const patch = await agent.send({ type: 'patch' });
  update({ patch, answer: movePaths(result.text, agent.info.cwd, plan.cwd) });
  const empty = !patch.text && !patch.omitted.some(({ reason }) => reason === 'secret');
  const twin = verdicts.get(patch.key);
  // An attempt that was cut short can still have got there, but only a check can tell.
  if (result.status !== 'done' && (!plan.verify || result.status === 'interrupted' || empty))
    update({ state: 'unfinished', line: result.denied[0]?.reason ?? result.text });
  else if (empty) update({ state: 'empty', line: 'It changed nothing.' });
  else if (twin) update({ state: 'duplicate', line: `The same as attempt ${twin.number}.` });
  else {
    verdicts.set(patch.key, attempt);
    update({ state: 'verifying' });
    const checked = plan.verify
      ? await agent.send({ type: 'check', command: plan.verify, restoreTests: true })
      : undefined;
    if (checked?.passed === false) {
      const restored = checked.restored.length ? `With ${checked.restored.slice(0, 3).join(', ')} put back: ` : '';
      update({ state: 'failed', line: restored + (checked.output.slice(-300) || 'The check failed.') });
    } else update({ state: 'passed' });
  }
  return result;
}

function caveats({ patch }: Attempt): string {
  const left = patch?.omitted.flatMap(({ path, reason }) => (reason === 'secret' ? [] : `${path} (${reason})`)) ?? [];
  return [
    patch?.weakensTests ? '\nIt takes lines out of existing tests: check that you want that.' : '',
    left.length ? `\nNot brought back from its copy: ${left.join(', ')}.` : '',
    MANIFEST.test(patch?.text ?? '') ? '\nWhat it installed stayed in its copy: you may need to install again.' : '',
  ].join('');
}

function keepPatches(attempts: Attempt[], folder: string): string {
  const withPatch = attempts.filter(({ patch }) => patch?.text);
  if (withPatch.length) mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const { number, patch } of withPatch)
    writeFileSync(join(folder, `${number}.patch`), patch?.text ?? '', { mode: 0o600 });
  return withPatch.length ? `The patches are in ${folder}` : '';
}

/** Runs the attempts with `options`, and has `parent` apply the best as one turn. */
export async function runAttempts(
  parent: Agent,
  options: AgentOptions,
  plan: AttemptsPlan,
  onUpdate: (attempts: Attempt[]) => void,
): Promise<Result> {
  if (plan.attempts > LIMIT || (plan.votes ?? 1) > LIMIT)
    throw new UsageError(`The limit is ${LIMIT} attempts, and as many votes.`);
  const { sessionId, cwd, mode } = parent.info;
  const group = `${sessionId}-${Date.now().toString(36)}`;
  const parentOnly = { resume: undefined, fork: undefined, trajectoryFile: undefined, patchPath: undefined };
  const base: AgentOptions = {
    ...optionsFor(cwd, options),
    ...parentOnly,
    cwd,
    mode,
    approvals: false,
    lakeview: false,
  };
  await requireCommands(base);
  const fleet = new Fleet(options.maxCost, plan.signal);
  const models = plan.models?.length ? plan.models : [''];
  const attempts = Array.from(
    { length: plan.attempts },
    (_, i): Attempt => ({
      number: i + 1,
      model: models[i % models.length] ?? '',
      state: 'waiting',
      line: '',
      steps: 0,
      ...NO_TOTALS,
    }),
  );
  const [verdicts, denied]: [Map<string, Attempt>, Denial[]] = [new Map(), []];
  onUpdate(attempts);

  await pLimit(plan.concurrency ?? 8).map(attempts, async (attempt) => {
    const update = (change: Partial<Attempt>) => {
      Object.assign(attempt, change);
      onUpdate(attempts);
    };
    const own = {
      ...base,
      ...modelOptions(attempt.model),
      copy: 'plain' as const,
      attempt: { group, number: attempt.number },
    };
    await fleet
      .use(
        () => createAgent(own),
        async (agent) => denied.push(...(await runAttempt(attempt, agent, { ...plan, cwd }, verdicts, update)).denied),
      )
      .catch((error) => update({ state: 'unfinished', line: messageOf(error) }));
  });

  const passed = attempts.filter(({ state }) => state === 'passed');
  const honest = passed.filter(({ patch }) => !patch?.weakensTests);
  const candidates = honest.length ? honest : passed;
  const winner = plan.signal?.aborted
    ? undefined
    : await select(fleet, { ...base, attempt: { group, number: 0 } }, plan, candidates);
  if (winner) winner.state = 'chosen';
  onUpdate(attempts);

  const kept = keepPatches(attempts, join(options.dataDir ?? dataFolder(options.env ?? process.env), 'patches', group));
  const reasons = attempts.map(({ number, state, line }) => `${number}: ${state}. ${oneLine(line, 200)}`).join('\n');
  const text = winner
    ? `${winner.answer}\n\nThat was attempt ${winner.number} of ${attempts.length}; ${passed.length} passed.${caveats(winner)}`
    : `None of the ${count(attempts.length, 'attempt')} was applied.\n${reasons}`;
  const status = winner ? 'done' : plan.signal?.aborted ? 'interrupted' : fleet.spent ? 'limit' : 'failed';
  const steps = attempts.reduce((sum, attempt) => sum + attempt.steps, 0);
  const result = {
    ...bareResult(status, `${text}\n${kept}`.trim()),
    ...fleet.totals,
    steps,
    denied: winner ? [] : denied,
  };
  const from = (winner ?? attempts.find((attempt) => attempt.steps))?.sessionId;
  return parent.send({ type: 'adopt', task: plan.task, ref: winner?.patch?.ref, from, result });
}
