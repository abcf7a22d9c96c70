// One agent on one task.
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Project } from '@tarn/testkit';
import type { Task } from '../../tasks/task-set.ts';
import type { Launch } from './agents.ts';
import { runJailed, SOCKET_NAME } from './jail.ts';
import { type Limits, Meter, type Step } from './meter.ts';

/** These only end a command that hangs. Steps and tokens are the limits, so that a busy machine changes no result. */
const AGENT_HANG_MS = 1_800_000;
const CHECK_HANG_MS = 180_000;

export interface Trial {
  passed: boolean;
  /** Null if the agent was stopped. */
  exitCode: number | null;
  agentOutput: string;
  checkOutput: string;
  steps: Step[];
}

/** Puts the task's own tests back, so that changing them wins nothing. */
function restoreTests(task: Task, project: Project): void {
  for (const name of task.tests) {
    // The agent may have left a link here, which a copy would follow.
    rmSync(project.path(name), { recursive: true, force: true });
    cpSync(join(task.project, name), project.path(name));
  }
}

export async function runTrial(task: Task, launch: Launch, serverUrl: string, limits: Limits): Promise<Trial> {
  const project = new Project('');
  const meter = new Meter(serverUrl, limits);
  try {
    cpSync(task.project, project.cwd, { recursive: true });
    project.sh('git init -qb main; git add -A; git commit -qm start');
    for (const [path, content] of Object.entries(launch.files ?? {})) project.write({ [`../home/${path}`]: content });
    await meter.listen(join(project.root, SOCKET_NAME));

    const stop = AbortSignal.any([meter.signal, AbortSignal.timeout(AGENT_HANG_MS)]);
    const agent = await runJailed(project, launch.command, launch.env ?? {}, stop);
    if (meter.failure) throw new Error(`The model server failed: ${meter.failure.message}`);
    if (!meter.steps.length) throw new Error(`The agent never reached the model:\n${agent.output}`);

    restoreTests(task, project);
    const check = await runJailed(project, ['sh', '-c', task.verify], {}, AbortSignal.timeout(CHECK_HANG_MS));
    return {
      passed: check.exitCode === 0,
      exitCode: agent.exitCode,
      agentOutput: agent.output,
      checkOutput: check.output,
      steps: meter.steps,
    };
  } finally {
    meter.close();
    project.remove();
  }
}
