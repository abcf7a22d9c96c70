// All that stands below the trace: jobs, waiting messages, questions and the message box.
import type { Entry } from '@tarn/core/views';
import type { Message } from '@tarn/server/feed';
import { type ReactNode, useEffect, useRef, useSyncExternalStore } from 'react';
import { interrupt, sendMessage, takeHeld } from '../api.ts';
import { CommandPanel } from '../commands/panel.tsx';
import { commandsOf } from '../commands/runner.ts';
import { useObserved } from '../observable.ts';
import { Problem, useAttempt } from '../parts.tsx';
import type { Run } from '../run.ts';
import { Approval } from './approval.tsx';
import { Composer } from './composer.tsx';
import { draftOf } from './draft.ts';
import { Jobs } from './jobs.tsx';
import { Waiting } from './waiting.tsx';

function onVisibilityChange(listener: () => void) {
  document.addEventListener('visibilitychange', listener);
  return () => document.removeEventListener('visibilitychange', listener);
}

const changesFiles = ({ type }: Entry) => type === 'reply' || type === 'undo_start' || type === 'revert';

export function Dock({ run, onSend, children }: { run: Run; onSend(): void; children: ReactNode }) {
  const { running, approvals } = run.activity;
  const commands = useObserved(commandsOf(run.id));
  const draft = draftOf(run.id);
  const field = useRef<HTMLTextAreaElement>(null);
  /** Messages go out one after another, so that they keep their order. */
  const lastDelivery = useRef<Promise<unknown>>(undefined);
  const { problem, attempt } = useAttempt();
  const [question] = approvals;

  function focusMessage() {
    // On a phone, the focus would cover the page with a keyboard.
    if (!matchMedia('(pointer: coarse)').matches) field.current?.focus();
  }
  // A command's question that has closed took the focus with it.
  const hasCommandQuestion = Boolean(commands.shown.question);
  useEffect(() => {
    if (!hasCommandQuestion) focusMessage();
  }, [hasCommandQuestion]);

  /** What cannot be delivered goes back into the draft. */
  function deliver(message: Message) {
    onSend();
    const earlier = lastDelivery.current;
    lastDelivery.current = attempt(async () => {
      await earlier;
      const isCommand = await commands.take(message.text, run.activity.running);
      if (isCommand) draft.restore({ text: '', images: message.images });
      else await sendMessage(run.id, { text: message.text, images: message.images });
    }).then((wasDelivered) => wasDelivered || draft.restore(message));
  }

  const isHidden = useSyncExternalStore(onVisibilityChange, () => document.hidden);
  const mayRunCommand = !running && commands.isIdle && !isHidden;
  const due = mayRunCommand ? run.held.find(({ state }) => state === 'due') : undefined;
  useEffect(() => {
    // If another tab was faster, the command runs there.
    if (due) takeHeld(run.id, due.id).then(deliver, () => {});
  }, [due?.id]);

  const lastChangeId = run.past.entries.findLast(changesFiles)?.id;
  useEffect(() => commands.noteChange(lastChangeId), [commands, lastChangeId]);

  const canStop = running || Boolean(commands.shown.busy);
  return (
    <div className="dock">
      {children}
      <Jobs run={run} attempt={attempt} />
      <Waiting run={run} attempt={attempt} send={deliver} edited={focusMessage} />
      <CommandPanel shown={commands.shown} isTurnRunning={running} close={() => commands.clear()} />
      {question && (
        <Approval key={question.callId + question.reason} id={run.id} question={question} answered={focusMessage} />
      )}
      <Problem text={problem} />
      <Composer
        run={run}
        field={field}
        send={() => draft.text.trim() && deliver(draft.take())}
        attach={(files) => attempt(() => draft.attach(files))}
        stop={canStop ? () => attempt(() => interrupt(run.id)) : undefined}
        cancel={hasCommandQuestion ? () => commands.shown.question?.answer() : undefined}
      />
    </div>
  );
}
