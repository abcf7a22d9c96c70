import { useEffect, useRef, useState } from 'react';
import { Problem, useAttempt } from '../parts.tsx';

interface Props {
  /** Names the unsent text, which outlasts a reload. */
  id: string;
  send(message: string): Promise<void>;
  /** Set while a turn runs. */
  stop?(): Promise<unknown>;
}

export function Composer({ id, send, stop }: Props) {
  const key = `draft ${id}`;
  const [text, setText] = useState(() => sessionStorage.getItem(key) ?? '');
  const [sending, setSending] = useState<string[]>([]);
  const { problem, attempt } = useAttempt();
  const field = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    try {
      sessionStorage.setItem(key, text);
    } catch {
      // A paste too large to store can still be sent.
    }
  }, [key, text]);
  useEffect(() => {
    // On a phone, the focus would cover the page with a keyboard.
    if (matchMedia('(pointer: fine)').matches) field.current?.focus();
  }, []);

  // Each waiting message holds one of the browser's six connections, and Stop needs one too.
  const ready = text.trim() && sending.length < (stop ? 2 : 1);
  async function submit() {
    if (!ready) return;
    setText('');
    setSending((old) => [...old, text]);
    if (!(await attempt(() => send(text)))) setText((typed) => (typed ? `${typed}\n${text}` : text));
    setSending((old) => old.filter((message) => message !== text));
  }

  return (
    <>
      <Problem text={problem} />
      {sending.length > 0 && (
        <p className="sending working">
          {stop ? 'Waiting for the next step' : 'Sending'}: {sending.join(' · ')}
        </p>
      )}
      <div className="composer">
        <textarea
          ref={field}
          rows={1}
          aria-label="Message"
          placeholder={stop ? 'Steer this turn' : 'Ask, or describe a task'}
          value={text}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={(event) => {
            if (event.nativeEvent.isComposing) return;
            if (event.key === 'Escape' && stop) void attempt(stop);
            if (event.key !== 'Enter' || event.shiftKey) return;
            event.preventDefault();
            void submit();
          }}
        />
        {stop && (
          <button type="button" title="Esc" onClick={() => attempt(stop)}>
            Stop
          </button>
        )}
        <button type="button" className="primary" title="Enter" disabled={!ready} onClick={submit}>
          Send
        </button>
      </div>
    </>
  );
}
