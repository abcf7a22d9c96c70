// Runs of attempts that Tarn 0.1.0 stored. The testkit's fixtures/release-0.1.0/README.md says what they are.
import { attemptsStoredByRelease, onTerminal, RELEASED_RUNS, setup } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';

async function released(script = []) {
  const { project } = await setup(script);
  attemptsStoredByRelease(project);
  const exported = async (id, format) => JSON.parse((await project.run(['export', id, '--format', format])).stdout);
  return { project, exported };
}

test("a run that was applied has the winner's steps, in the project and at the whole cost", async () => {
  const { project, exported } = await released();
  const trajectory = await exported(RELEASED_RUNS.applied, 'trae');
  expect([trajectory.success, trajectory.agent_steps.length]).toEqual([true, 3]);
  expect(trajectory.agent_steps[0].tool_results[0].result).toContain(project.cwd);
  expect((await exported(RELEASED_RUNS.applied, 'atif')).final_metrics.total_prompt_tokens).toBe(6000);
  await onTerminal(project, ['--resume', RELEASED_RUNS.applied], { rows: 50 }).see(/echo right.*Fixed it/s);
});

test('a run in which none passed has failed, at the whole cost', async () => {
  const { exported } = await released();
  expect(await exported(RELEASED_RUNS.failed, 'trae')).toMatchObject({ success: false, llm_interactions: [] });
  expect((await exported(RELEASED_RUNS.failed, 'atif')).final_metrics.total_prompt_tokens).toBe(6000);
});

test("the winner's steps replay, and stay after a follow-up", async () => {
  const { project, exported } = await released(['Going on.']);
  expect((await project.run(['replay', RELEASED_RUNS.applied])).stdout).toBe('All 3 steps did the same again.\n');
  await project.run(['--resume', RELEASED_RUNS.applied, '--profile', 'default', '-p', 'Go on.']);
  expect((await exported(RELEASED_RUNS.applied, 'trae')).agent_steps).toHaveLength(4);
});

test('the patch that was applied can be undone', async () => {
  const { project } = await released();
  await project.run(['undo', RELEASED_RUNS.applied]);
  expect(project.read('answer.txt')).toBe('old\n');
});
