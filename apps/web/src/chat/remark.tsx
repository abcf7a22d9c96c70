import { count, describeCompaction, dollars, type EventOf, textOf } from '@tarn/core/views';
import { duration } from '../figures.ts';
import { Status } from '../parts.tsx';
import type { Remark, Run } from '../run.ts';
import { Markdown } from '../trace/markdown.tsx';
import { Images, Output } from '../trace/text.tsx';

function wordsFor(entry: Exclude<Remark, { type: 'user' | 'result' }>): string {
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

function Ending({ result, said }: { result: EventOf<'result'>; said: string }) {
  const { status, text, steps, costUsd, denied } = result;
  const news = status !== 'interrupted' && text.trim() && text.trim() !== said.trim();
  return (
    <div className="ending">
      <div className="quiet">
        <Status status={status} /> {count(steps, 'step')} · {dollars(costUsd)}
        {denied.length > 0 && ` · ${count(denied.length, 'call')} denied`}
      </div>
      {news && (status === 'done' ? <Markdown text={text} /> : <p className="plain">{text}</p>)}
    </div>
  );
}

export function RemarkView({ run, entry }: { run: Run; entry: Remark }) {
  if (entry.type === 'result') {
    const last = run.past.steps.all.findLast(({ reply }) => reply.id < entry.id);
    return <Ending result={entry} said={textOf(last?.reply.blocks ?? [])} />;
  }
  if (entry.type !== 'user') return <p className="remark">{wordsFor(entry)}</p>;
  if (entry.origin === 'tarn' || entry.origin === 'note')
    return (
      <div className="remark">
        Tarn told the model:
        <Output text={entry.text} />
      </div>
    );
  return (
    <div className="prompt">
      {entry.text}
      <Images images={entry.images} />
      {entry.attachments?.map(({ path, headline }) => (
        <div key={path} className="quiet">
          Attached {path} ({headline})
        </div>
      ))}
    </div>
  );
}
