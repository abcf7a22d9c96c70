import type { Option } from '@tarn/core/commands';
import { type KeyboardEvent, type RefObject, useEffect, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import { sendCommand } from '../api.ts';
import { useObserved } from '../observable.ts';
import type { Run } from '../run.ts';
import { AttachButton, Attached, useDroppedImages } from './attachments.tsx';
import { draftOf } from './draft.ts';
import { SUGGESTIONS_ID, Suggestions, suggestionId, useSuggestions } from './suggestions.tsx';

const MOVES: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

interface Props {
  run: Run;
  field: RefObject<HTMLTextAreaElement | null>;
  send(): void;
  attach(files: File[]): void;
  /** Set while there is something to stop. */
  stop?(): void;
  /** Set while a command has a question open. */
  cancel?(): void;
}

/** Opening takes a moment, which typing hides. It also tells the skills, and the mode that the turn will have. */
function useOpenWhileTyping(run: Run, isTyping: boolean): void {
  const hasAsked = useRef(false);
  const isWanted = isTyping && run.holder === 'nobody';
  useEffect(() => {
    // Sending the message will say what is wrong.
    if (isWanted && !hasAsked.current) sendCommand(run.id, { type: 'info' }).catch(() => {});
    hasAsked.current = isTyping;
  }, [run, isTyping, isWanted]);
}

export function Composer({ run, field, send, attach, stop, cancel }: Props) {
  const draft = useObserved(draftOf(run.id));
  /** Where the user last typed. Suggestions show only there, and only until Esc. */
  const [caret, setCaret] = useState<number>();
  const [picked, setPicked] = useState<number>();
  const { word, options, enterTakesFirst } = useSuggestions(run, draft.text.slice(0, caret ?? 0));
  const selected = options.length ? (picked ?? (enterTakesFirst ? 0 : undefined)) : undefined;
  useOpenWhileTyping(run, caret !== undefined);
  useDroppedImages(attach);

  function suggestAt(position: number | undefined) {
    setCaret(position);
    setPicked(undefined);
  }

  function choose({ value }: Option) {
    const start = `${draft.text.slice(0, (caret ?? 0) - word.length)}${value} `;
    flushSync(() => draft.write(start + draft.text.slice(caret)));
    suggestAt(undefined);
    field.current?.focus();
    field.current?.setSelectionRange(start.length, start.length);
  }

  function submit() {
    suggestAt(undefined);
    send();
  }

  /** What a key does, if it is not the field's own. */
  function actionOf({ key, shiftKey }: KeyboardEvent): (() => void) | undefined {
    const option = options[selected ?? 0];
    const move = MOVES[key];
    if (key === 'Escape') return option ? () => suggestAt(undefined) : (cancel ?? stop);
    if (shiftKey) return undefined;
    if (key === 'Enter' && (!option || selected === undefined)) return submit;
    if (!option) return undefined;
    if (key === 'Enter' || key === 'Tab') return () => choose(option);
    if (!move) return undefined;
    const from = selected ?? (move > 0 ? -1 : 0);
    return () => setPicked((from + move + options.length) % options.length);
  }

  function press(event: KeyboardEvent) {
    const action = event.nativeEvent.isComposing ? undefined : actionOf(event);
    if (!action) return;
    event.preventDefault();
    action();
  }

  return (
    <>
      {options.length > 0 && <Suggestions options={options} selected={selected} choose={choose} />}
      <div className="composer">
        <Attached draft={draft} />
        <AttachButton attach={attach} />
        <textarea
          ref={field}
          rows={1}
          aria-label="Message"
          aria-autocomplete="list"
          aria-controls={options.length ? SUGGESTIONS_ID : undefined}
          aria-activedescendant={selected === undefined ? undefined : suggestionId(selected)}
          placeholder={run.activity.running ? 'Steer this turn' : 'Describe a task'}
          value={draft.text}
          onChange={({ target }) => {
            draft.write(target.value);
            suggestAt(target.selectionStart);
          }}
          onKeyDown={press}
          onPaste={({ clipboardData }) => {
            // An office program puts a picture of the copied text beside that text.
            if (!clipboardData.types.includes('text/plain')) attach([...clipboardData.files]);
          }}
        />
        {stop && (
          <button type="button" title="Esc" onClick={stop}>
            Stop
          </button>
        )}
        <button type="button" className="primary" title="Enter" disabled={!draft.text.trim()} onClick={submit}>
          Send
        </button>
      </div>
    </>
  );
}
