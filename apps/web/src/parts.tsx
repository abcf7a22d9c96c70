// Small pieces that several views use.
import { messageOf } from '@tarn/core/views';
import { type ReactNode, useCallback, useRef, useState } from 'react';

const STATUS_WORDS: Record<string, string> = {
  asking: 'needs approval',
  limit: 'stopped at a limit',
  elsewhere: 'open in another Tarn',
};

export const describeStatus = (status: string): string => STATUS_WORDS[status] ?? status;

export const Status = ({ status }: { status: string }) => (
  <span className={`status ${status}`}>{describeStatus(status)}</span>
);

export const Problem = ({ text }: { text?: string | false }) =>
  text ? (
    <p className="problem" role="alert">
      {text}
    </p>
  ) : null;

/** Its content is not drawn until it is opened. */
export function Fold({
  summary,
  className,
  children,
}: {
  summary: ReactNode;
  className?: string;
  children: ReactNode;
}) {
  const [open, setOpen] = useState(false);
  return (
    <details
      className={className}
      onToggle={(event) => event.target === event.currentTarget && setOpen(event.currentTarget.open)}
    >
      <summary>{summary}</summary>
      {open && children}
    </details>
  );
}

/** Draws a long list a page at a time: from its start, or from its end. While `held`, new items push out none. */
export function usePages<T>(items: readonly T[], size: number, from: 'start' | 'end', held = false) {
  const [pages, setPages] = useState(1);
  const length = useRef(items.length);
  if (!held || items.length < length.current) length.current = items.length;
  const hidden = Math.max(0, length.current - pages * size);
  const more = hidden > 0 && (
    <button type="button" className="more" onClick={() => setPages(pages + 1)}>
      Show {from === 'end' ? 'earlier' : 'more'} ({hidden})
    </button>
  );
  return { shown: from === 'end' ? items.slice(hidden) : items.slice(0, items.length - hidden), hidden, more };
}

export type Attempt = (work: () => Promise<unknown>) => Promise<boolean>;

/** Runs something that the user asked for, and keeps why it failed. */
export function useAttempt() {
  const [problem, setProblem] = useState<string>();
  const clear = useCallback(() => setProblem(undefined), []);
  async function attempt(work: () => Promise<unknown>): Promise<boolean> {
    clear();
    try {
      await work();
      return true;
    } catch (error) {
      setProblem(messageOf(error));
      return false;
    }
  }
  return { problem, attempt, clear };
}
