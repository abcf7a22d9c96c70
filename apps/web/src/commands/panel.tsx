// What a command asks and says, above the message box.

import { type Choice, matchingOptions, type Option, type Preview } from '@tarn/core/commands';
import { type FileChange, oneLine, printable } from '@tarn/core/views';
import { type ReactNode, useState } from 'react';
import { Problem, usePages } from '../parts.tsx';
import { Diff } from '../trace/diff.tsx';
import type { Question, Shown } from './runner.ts';

type Answer = Question['answer'];

function Changes({ files }: { files: FileChange[] }) {
  const { shown, more } = usePages(files, 20, 'start');
  return (
    <>
      {shown.map((change) => (
        <Diff key={change.path} change={change} />
      ))}
      {more}
    </>
  );
}

interface OptionsProps {
  options: Option<unknown>[];
  answer: Answer;
  /** The first is what the user has asked for. */
  favoursFirst?: boolean;
}

function OptionButtons({ options, answer, favoursFirst }: OptionsProps) {
  return options.map(({ label, hint, value }, index) => (
    // The second half of a double click could land on the next question.
    <button
      key={index}
      type="button"
      className={favoursFirst && index === 0 ? 'primary' : undefined}
      onClick={(event) => event.detail < 2 && answer(value)}
    >
      {oneLine(label, 200)} {hint && <span className="quiet">{hint}</span>}
    </button>
  ));
}

interface FrameProps {
  title: string;
  detail?: string;
  answer: Answer;
  children: ReactNode;
  /** The buttons that stand before Cancel. */
  actions?: ReactNode;
}

const Frame = ({ title, detail, answer, children, actions }: FrameProps) => (
  <>
    <p>
      <b>{title}</b> <span className="quiet">{detail}</span>
    </p>
    {children}
    <div className="choices">
      {actions}
      <button type="button" onClick={() => answer()}>
        Cancel
      </button>
    </div>
  </>
);

function ChoiceQuestion({ choice, answer }: { choice: Choice<unknown>; answer: Answer }) {
  const [typed, setTyped] = useState('');
  return (
    <Frame title={choice.title} detail={choice.detail} answer={answer}>
      {choice.search && (
        <input
          type="search"
          aria-label="Search the options"
          placeholder="Search"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
      )}
      <div className="asked options">
        <OptionButtons options={matchingOptions(choice, typed)} answer={answer} />
      </div>
    </Frame>
  );
}

function TextQuestion({ title, detail, answer }: { title: string; detail?: string; answer: Answer }) {
  const [typed, setTyped] = useState('');
  const submit = () => answer(typed.trim());
  const goOn = (
    <button type="button" className="primary" onClick={submit}>
      Go on
    </button>
  );
  return (
    <Frame title={title} detail={detail} answer={answer} actions={goOn}>
      <input
        // biome-ignore lint/a11y/noAutofocus: the user has just asked for this question, and would type into the message
        autoFocus
        aria-label={title}
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
        onKeyDown={(event) => event.key === 'Enter' && !event.nativeEvent.isComposing && submit()}
      />
    </Frame>
  );
}

const PreviewQuestion = ({ preview, answer }: { preview: Preview<unknown>; answer: Answer }) => (
  <Frame
    title={preview.title}
    answer={answer}
    actions={<OptionButtons options={preview.options} answer={answer} favoursFirst />}
  >
    {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
    <div className="asked" tabIndex={0}>
      <pre className={preview.warns ? 'notice' : undefined}>{preview.text}</pre>
      <Changes files={preview.changes} />
    </div>
  </Frame>
);

function QuestionView({ question }: { question: Question }) {
  switch (question.kind) {
    case 'choice':
      return <ChoiceQuestion {...question} />;
    case 'text':
      return <TextQuestion {...question} />;
    case 'preview':
      return <PreviewQuestion {...question} />;
  }
}

export function CommandPanel({ shown, isTurnRunning, close }: { shown: Shown; isTurnRunning: boolean; close(): void }) {
  const { said, changes, question, problem } = shown;
  // A command that has started a turn is shown by that turn.
  const busy = isTurnRunning ? undefined : shown.busy;
  const hasOutput = said.length > 0 || Boolean(changes);
  if (!hasOutput && !question && !busy && !problem) return null;
  return (
    <section className="command" aria-label="Command">
      {changes && <h2>{changes.title}</h2>}
      {hasOutput && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        <div className="asked" role="status" tabIndex={0}>
          {said.length > 0 && <pre>{printable(said.join('\n'))}</pre>}
          {changes && <Changes files={changes.files} />}
        </div>
      )}
      <Problem text={problem} />
      {busy && <p className="working">{busy}</p>}
      {question && <QuestionView key={question.number} question={question} />}
      {!question && !busy && (
        <button type="button" className="link" onClick={close}>
          Close
        </button>
      )}
    </section>
  );
}
