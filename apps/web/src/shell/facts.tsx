import { count, dollars, type Entry, MODE_SUMMARIES, MODES } from '@tarn/core/views';
import { commandsOf } from '../commands/runner.ts';
import { useLibrary } from '../library.ts';
import { type Attempt, Status } from '../parts.tsx';
import type { Run } from '../run.ts';
import { AttemptState } from '../runs/checks.tsx';

/** Those of the open agent; or else what the journal last used, or what a new session would. */
function useSettings({ activity, past }: Run): { mode?: string; model?: string; effort?: string } {
  const { server } = useLibrary();
  if (activity.info) return activity.info;
  if (!past.header) return server ?? {};
  const modeEntry = past.entries.findLast((entry): entry is Entry & { type: 'mode' } => entry.type === 'mode');
  // A journal names its mode only once that differs from `auto`. Another agent has none.
  const mode = past.header.importedFrom ? undefined : (modeEntry?.mode ?? 'auto');
  return { mode, model: past.steps.all.at(-1)?.reply.model ?? past.header.model };
}

function Outcome({ run }: { run: Run }) {
  const attemptState = useLibrary().sessions?.find(({ sessionId }) => sessionId === run.id)?.attemptState;
  return attemptState ? <AttemptState state={attemptState} /> : <Status status={run.status} />;
}

/** The line under a session's title. Each setting is a button for the command that changes it. */
export function Facts({ run, showChat, attempt }: { run: Run; showChat(): void; attempt: Attempt }) {
  const { mode, model, effort } = useSettings(run);
  const { steps, header } = run.past;
  const isNew = run.status === 'new';

  function setting(name: string, value: string | undefined, title: string) {
    if (!value) return null;
    const words = name === 'model' ? value : `${value} ${name}`;
    if (run.file) return <span className="setting">{words}</span>;
    function change() {
      showChat();
      void attempt(() => commandsOf(run.id).take(`/${name}`, run.activity.running));
    }
    return (
      <button type="button" className="setting" data-name={name} data-value={value} title={title} onClick={change}>
        {words}
      </button>
    );
  }
  const knownMode = MODES.find((each) => each === mode);
  const figures = isNew
    ? []
    : [count(steps.all.length, 'step'), dollars(run.view.spent.costUsd), header?.cwd.split('/').at(-1)];
  return (
    <div className="facts">
      {run.isDisconnected ? <Status status="reconnecting" /> : !isNew && <Outcome run={run} />}
      {setting('mode', mode, knownMode ? `It ${MODE_SUMMARIES[knownMode]}` : 'Change the mode')}
      {setting('model', model, 'Change the model')}
      {setting('effort', effort, 'Change how hard the model reasons')}
      <span className="figures" title={header?.cwd}>
        {figures.filter(Boolean).join(' · ')}
      </span>
    </div>
  );
}
