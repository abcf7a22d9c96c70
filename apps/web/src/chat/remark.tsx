import { count, describeCompaction, type EventOf, textOf } from '@tarn/core/views';
import { duration } from '../figures.ts';
import type { Remark, Run } from '../run.ts';
import { AttemptsInChat } from '../runs/attempts.tsx';
import { Images, Output } from '../trace/text.tsx';
import { Ending } from './ending.tsx';

/** A longer message is folded. */
const MOST_LINES = 15;
const MOST_CHARS = 2000;

function wordsFor(entry: Exclude<Remark, { type: 'user' | 'result' | 'attempts_start' }>): string {
  switch (entry.type) {
    case 'retry':
      return `${entry.reason} Retry ${entry.attempt} of ${entry.maxRetries}, after ${duration(entry.delayMs)}.`;
    case 'compaction':
      return describeCompaction(entry);
    case 'mode':
      return `From here on, the mode is "${entry.mode}".`;
    case 'withdrawal':
      return `Earlier ${entry.content} left out of later requests: ${entry.reason}`;
    case 'rewind':
      return 'The conversation was taken back to here.';
    case 'checkpoint':
      return `${entry.by === 'undo' ? 'Undid' : 'Redid'} the changes to ${count(entry.count, 'file')}.`;
  }
}

function Prompt({ text, images, attachments }: EventOf<'user'>) {
  const isLong = text.length > MOST_CHARS || text.split('\n').length > MOST_LINES;
  return (
    <div className="prompt">
      {isLong ? <Output text={text} /> : text}
      <Images images={images} />
      {attachments?.map(({ path, headline }) => (
        <div key={path} className="quiet">
          Attached {path} ({headline})
        </div>
      ))}
    </div>
  );
}

export function RemarkView({ run, entry }: { run: Run; entry: Remark }) {
  if (entry.type === 'result') {
    const last = run.past.steps.all.findLast(({ reply }) => reply.id < entry.id);
    return <Ending result={entry} said={textOf(last?.reply.blocks ?? [])} />;
  }
  if (entry.type === 'attempts_start') {
    const attempts = run.past.attemptRuns.find(({ id }) => id === entry.id)?.attempts ?? [];
    return <AttemptsInChat run={run} attempts={attempts} />;
  }
  if (entry.type !== 'user') return <p className="remark">{wordsFor(entry)}</p>;
  if (entry.origin === 'tarn' || entry.origin === 'note')
    return (
      <div className="remark">
        Tarn told the model:
        <Output text={entry.text} />
      </div>
    );
  return <Prompt {...entry} />;
}
