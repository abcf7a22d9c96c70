import { clip, count, type Image, printable } from '@tarn/core/views';
import { createContext, createElement, Fragment, memo, useContext, useState } from 'react';

const LINES = 10;
const CHARS = 1500;
const MOST_MARKS = 200;

/** What is being searched for. */
export const Sought = createContext<RegExp | undefined>(undefined);

export const patternOf = (query: string): RegExp | undefined =>
  query.trim() ? new RegExp(`(${query.trim().replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')})`, 'i') : undefined;

export function Marked({ text }: { text: string }) {
  const sought = useContext(Sought);
  if (!sought) return text;
  const parts = text.split(sought);
  const rest = parts.splice(2 * MOST_MARKS).join('');
  return createElement(
    Fragment,
    null,
    ...parts.map((part, i) => (i % 2 ? createElement('mark', null, part) : part)),
    rest,
  );
}

function excerptOf(lines: string[], from: 'start' | 'end'): string {
  if (from === 'start') return clip(lines.slice(0, LINES).join('\n'), CHARS);
  const end = lines.slice(-LINES).join('\n');
  return lines.length > LINES || end.length > CHARS ? `…\n${end.slice(-CHARS)}` : end;
}

/** Text as it is. Only one end of a long one shows, until the rest is asked for or holds what is sought. */
export const Output = memo(({ text, from = 'start' }: { text: string; from?: 'start' | 'end' }) => {
  const [open, setOpen] = useState(false);
  const found = useContext(Sought)?.test(text);
  const whole = printable(text).trimEnd();
  const lines = whole.split('\n');
  const excerpt = excerptOf(lines, from);
  return (
    <div className="output">
      <pre>
        <Marked text={open || found ? whole : excerpt} />
      </pre>
      {excerpt !== whole && !found && (
        <button type="button" className="link" aria-expanded={open} onClick={() => setOpen(!open)}>
          {open ? 'Show less' : `Show all${lines.length > LINES ? ` ${count(lines.length, 'line')}` : ''}`}
        </button>
      )}
    </div>
  );
});

export const Images = ({ images = [] }: { images?: Image[] }) =>
  createElement(
    Fragment,
    null,
    ...images.map(({ mediaType, base64 }) =>
      createElement('img', { alt: 'What the model was shown', src: `data:${mediaType};base64,${base64}` }),
    ),
  );
