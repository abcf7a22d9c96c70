import { oneLine } from '../../base/wording.ts';
import type { Job } from '../../protocol/index.ts';
import type { Frontend } from './frontend.ts';

/** A longer command would push the job's state and ports out of its row. */
const COMMAND_SHOWN = 40;

function describeState({ status, ports }: Job): string {
  const addresses = ports.map(({ port, state }) => (state === 'open' ? `localhost:${port}` : `port ${port} is taken`));
  return [status, ...addresses].join(', ');
}

export async function jobs(frontend: Frontend): Promise<void> {
  // The view has each job's state, but not what it has printed since it started.
  const all = await frontend.send({ type: 'jobs' });
  if (!all.length) return frontend.say('There are no jobs.');

  const job = await frontend.choose({
    title: 'Jobs',
    options: all.map((each) => ({
      label: `${each.id} ${oneLine(each.command, COMMAND_SHOWN)}`,
      hint: describeState(each),
      value: each,
    })),
  });
  if (!job) return;
  frontend.say(`Job ${job.id}, ${describeState(job)}:\n${job.tail || '(no new output)'}`);
  if (job.state !== 'running') return;

  const shouldStop = await frontend.choose({
    title: `Job ${job.id}`,
    options: [
      { label: 'Leave it running', value: false },
      { label: 'Stop it', value: true },
    ],
  });
  if (!shouldStop) return;
  await frontend.send({ type: 'jobs', stop: job.id });
  frontend.say(`Stopped job ${job.id}.`);
}
