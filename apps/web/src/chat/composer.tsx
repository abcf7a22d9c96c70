import { useEffect, useRef, useState } from 'react';
import { CommandMenu } from '../commands/menu.tsx';
import { CommandPanel } from '../commands/panel.tsx';
import { CommandRunner, NOTHING_SHOWN, type Surroundings } from '../commands/runner.ts';
import { Problem, useAttempt } from '../parts.tsx';

/** Each waiting message holds one of the browser's six connections, and Stop needs one too. */
const MOST_WAITING = 2;

interface Props {
  /** Names the unsent text, which outlasts a reload. */
  id: string;
  /** Sends a message to the model. */
  send(message: string): Promise<void>;
  stop(): Promise<unknown>;
  isTurnRunning: boolean;
  /** What commands need of the page. The first that is given is kept. */
  page: Pick<Surroundings, 'session' | 'changed' | 'turnStarted'>;
}

export function Composer({ id, send, stop, isTurnRunning, page }: Props) {
  const key = `draft ${id}`;
  const [text, setText] = useState(() => sessionStorage.getItem(key) ?? '');
  const [requests, setRequests] = useState(0);
  const { problem, attempt } = useAttempt();
  const field = useRef<HTMLTextAreaElement>(null);
  /** Puts text back before whatever has been typed since. */
  const restore = (earlier: string) => setText((typed) => (typed ? `${earlier}\n${typed}` : earlier));
  const [shown, show] = useState(NOTHING_SHOWN);
  const [commands] = useState(() => new CommandRunner({ ...page, offerDraft: restore, show }));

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

  const canStop = isTurnRunning || Boolean(shown.busy);
  const ready = text.trim() && requests < (isTurnRunning ? MOST_WAITING : 1);
  async function submit() {
    if (!ready) return;
    setText('');
    setRequests((count) => count + 1);
    const wasSent = await attempt(async () => {
      const isCommand = await commands.take(text, isTurnRunning);
      if (!isCommand) await send(text);
    });
    if (!wasSent) restore(text);
    setRequests((count) => count - 1);
  }

  function complete(command: string) {
    setText(command);
    field.current?.focus();
  }

  return (
    <>
      <CommandPanel shown={shown} close={() => show(NOTHING_SHOWN)} />
      <CommandMenu typed={text} choose={complete} />
      <Problem text={problem} />
      {requests > 0 && !isTurnRunning && <p className="sending working">Sending</p>}
      <div className="composer">
        <textarea
          ref={field}
          rows={1}
          aria-label="Message"
          placeholder={isTurnRunning ? 'Steer this turn' : 'Ask, or describe a task. / lists the commands'}
          value={text}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={(event) => {
            if (event.nativeEvent.isComposing) return;
            if (event.key === 'Escape' && shown.question) shown.question.answer();
            else if (event.key === 'Escape' && canStop) void attempt(stop);
            if (event.key !== 'Enter' || event.shiftKey) return;
            event.preventDefault();
            void submit();
          }}
        />
        {canStop && (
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
