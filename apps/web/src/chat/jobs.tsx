import { type Job, oneLine, spelledOut } from '@tarn/core/views';
import { sendCommand } from '../api.ts';
import type { Attempt } from '../parts.tsx';
import type { Run } from '../run.ts';

function Port({ port, state }: Job['ports'][number]) {
  if (state === 'taken') return <span className="minus">port {port} is taken</span>;
  return (
    <a href={`http://localhost:${port}/`} target="_blank" rel="noreferrer">
      localhost:{port}
    </a>
  );
}

/** The jobs that run, with links to their ports. */
export function Jobs({ run, attempt }: { run: Run; attempt: Attempt }) {
  const jobs = run.activity.jobs.filter(({ state }) => state === 'running');
  if (!jobs.length) return null;
  return (
    <ul className="rows jobs" aria-label="Jobs">
      {jobs.map(({ id, command, ports }) => (
        <li key={id}>
          <span className="working quiet">Job {id}</span>
          <code className="words">{spelledOut(oneLine(command, 200))}</code>
          {ports.map((port) => (
            <Port key={port.port} {...port} />
          ))}
          <button
            type="button"
            className="link"
            aria-label={`End job ${id}`}
            onClick={() => attempt(() => sendCommand(run.id, { type: 'jobs', stop: id }))}
          >
            End
          </button>
        </li>
      ))}
    </ul>
  );
}
