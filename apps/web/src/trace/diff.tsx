import { type FileChange, spelledOut } from '@tarn/core/views';
import { memo } from 'react';
import { usePages } from '../parts.tsx';
import { Marked } from './text.tsx';

const KINDS: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk', '\\': 'hunk' };

export const FileLine = ({ path, added, removed }: Omit<FileChange, 'diff'>) => (
  <div className="file">
    <span className="path">{spelledOut(path)}</span>
    <span className="plus">+{added}</span>
    <span className="minus">−{removed}</span>
  </div>
);

function rowsOf(diff: string) {
  let [before, after] = [0, 0];
  return spelledOut(diff.replaceAll('\r\n', '\n'))
    .split('\n')
    .map((text, key) => {
      const kind = KINDS[text[0] ?? ''] ?? 'same';
      const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
      if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
      const old = kind === 'same' || kind === 'removed' ? before++ : undefined;
      const now = kind === 'same' || kind === 'added' ? after++ : undefined;
      return { key, text, kind, number: now ?? old };
    });
}

export const Diff = memo(({ change }: { change: FileChange }) => {
  const { shown, more } = usePages(rowsOf(change.diff), 200, 'start');
  return (
    <div className="diff">
      <FileLine {...change} />
      {shown.map(({ key, text, kind, number }) => (
        <div key={key} className={`line ${kind}`} data-number={number}>
          <span>
            <Marked text={text} />
          </span>
        </div>
      ))}
      {more}
    </div>
  );
});
