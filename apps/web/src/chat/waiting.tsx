import { oneLine } from '@tarn/core/views';
import type { Held, Message } from '@tarn/server/feed';
import { takeHeld } from '../api.ts';
import type { Attempt } from '../parts.tsx';
import type { Run } from '../run.ts';
import { draftOf } from './draft.ts';

const LABELS: Record<Held['state'], string> = { waiting: 'After this turn', due: 'Next', unsent: 'Not sent' };

interface Props {
  run: Run;
  attempt: Attempt;
  send(message: Message): void;
  edited(): void;
}

/** What the user has sent and no turn has taken. The server keeps it, so every tab shows the same. */
export function Waiting({ run, attempt, send, edited }: Props) {
  const { waiting } = run.activity;
  if (!waiting.length && !run.held.length) return null;

  function edit(message: Message) {
    draftOf(run.id).restore(message);
    edited();
  }
  const action = ({ id }: Held, label: string, use: (message: Message) => void) => (
    // The second half of a double click would land on the next row.
    <button
      type="button"
      className="link"
      onClick={({ detail }) => detail < 2 && attempt(() => takeHeld(run.id, id).then(use))}
    >
      {label}
    </button>
  );
  return (
    <ul className="rows waiting" aria-label="Waiting to be sent">
      {waiting.map(({ id, text }) => (
        <li key={`step ${id}`}>
          <span className="working quiet">At the next step</span>
          <span className="words">{oneLine(text, 200)}</span>
        </li>
      ))}
      {run.held.map((held) => (
        <li key={held.id}>
          <span className={held.state === 'waiting' ? 'working quiet' : 'status unsent'}>{LABELS[held.state]}</span>
          <span className="words">{oneLine(held.text, 200)}</span>
          {held.state !== 'waiting' && action(held, 'Send now', send)}
          {action(held, 'Edit', edit)}
          {action(held, 'Remove', () => {})}
        </li>
      ))}
    </ul>
  );
}
