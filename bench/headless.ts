import { bash, call } from '@tarn/testkit';
import { mb, median, ms, newProject, type Suite, timeRun, warmMedians } from './measure.ts';

const ONE_REPLY = [
  { name: '`-p`, Anthropic', provider: 'anthropic', args: ['-p', 'go'], reply: 'ok' },
  { name: '`-p`, Responses', provider: 'openai', args: ['-p', 'go'], reply: 'ok' },
  { name: '`-p`, Chat Completions', provider: 'deepseek', args: ['-p', 'go'], reply: 'ok' },
  { name: '`run`, Anthropic', provider: 'anthropic', args: ['run', 'go'], reply: call('task_done') },
];

export const headless: Suite = async function* () {
  const project = newProject({ 'README.md': '# demo\n' });
  for (const { name, provider, args, reply } of ONE_REPLY) {
    const typical = await warmMedians(11, () => timeRun(project, () => reply, args, provider));
    yield [`${name}: first request, exit, peak memory`, ms(typical('first')), ms(typical('exit')), mb(typical('peak'))];
  }
  for (const total of [200, 2000]) {
    const { steps, peak } = await timeRun(project, (n) => (n < total ? bash(`echo ${n}`) : 'ok'));
    const early = median(steps.slice(0, 50));
    const late = median(steps.slice(-50));
    yield [`${total} shell steps: first 50, last 50, peak memory`, ms(early), ms(late), mb(peak)];
  }
  project.remove();
};
