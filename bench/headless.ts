import { bash, call } from '@tarn/testkit';
import { mb, median, ms, newProject, type Suite, timeRun } from './measure.ts';

export const headless: Suite = async function* () {
  const project = newProject({ 'README.md': '# demo\n' });
  const cases = [
    ['`-p`, Anthropic', 'anthropic', ['-p', 'go'], 'ok'],
    ['`-p`, Responses', 'openai', ['-p', 'go'], 'ok'],
    ['`-p`, Chat Completions', 'deepseek', ['-p', 'go'], 'ok'],
    ['`run`, Anthropic', 'anthropic', ['run', 'go'], call('task_done')],
  ] as const;
  for (const [name, provider, args, reply] of cases) {
    const runs: Awaited<ReturnType<typeof timeRun>>[] = [];
    for (let i = 0; i < 12; i++) runs.push(await timeRun(project, () => reply, [...args], provider));
    const [first, exit, peak] = (['first', 'exit', 'peak'] as const).map((key) =>
      median(runs.slice(1).map((run) => run[key])),
    );
    yield [`${name}: first request, exit, peak memory`, `${ms(first ?? 0)}, ${ms(exit ?? 0)}, ${mb(peak ?? 0)}`];
  }
  for (const total of [200, 2000]) {
    const { steps, peak } = await timeRun(project, (n) => (n < total ? bash(`echo ${n}`) : 'ok'));
    const figures = [ms(median(steps.slice(0, 50))), ms(median(steps.slice(-50))), mb(peak)];
    yield [`${total} shell steps: first 50, last 50, peak memory`, figures.join(', ')];
  }
  project.remove();
};
