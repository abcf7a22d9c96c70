// Changed files as diffs, each of which can be reverted.
import type { FileChange } from '@tarn/core/views';
import { missingLines } from '@tarn/server/scopes';
import { memo, useContext, useMemo, useState } from 'react';
import { sendCommand } from '../api.ts';
import { useLoaded } from '../loaded.ts';
import { Problem, useAttempt, usePages } from '../parts.tsx';
import type { Run } from '../run.ts';
import { Diff } from '../trace/diff.tsx';
import { Sought } from '../trace/text.tsx';
import { hasFolder, type ReviewScope, readChanges } from './source.ts';

interface FileProps {
  run: Run;
  scope: ReviewScope;
  change: FileChange;
  canRevert: boolean;
}

/** It takes two clicks in two places, since the next file moves to where the reverted one stood. */
function RevertButton({ path, revert }: { path: string; revert(): Promise<unknown> }) {
  const [isAsking, setAsking] = useState(false);
  if (!isAsking) {
    return (
      <button type="button" className="link revert" aria-label={`Revert ${path}`} onClick={() => setAsking(true)}>
        Revert
      </button>
    );
  }
  const confirm = () => {
    setAsking(false);
    void revert();
  };
  return (
    <span className="revert">
      <button type="button" className="link" onClick={confirm}>
        Yes, revert
      </button>
      <button type="button" className="link" ref={focus} onClick={() => setAsking(false)}>
        Keep
      </button>
    </span>
  );
}

const focus = (button: HTMLElement | null) => button?.focus();

function FileDiffView({ run, scope, change, canRevert }: FileProps) {
  const { path } = change;
  const lacksLines = useMemo(() => !change.secret && missingLines(change) > 0, [change]);
  const whole = useLoaded(lacksLines && change, () => readChanges(run, scope, path));
  const { problem, attempt } = useAttempt();
  const [reverted, setReverted] = useState<FileChange>();

  async function revert() {
    await sendCommand(run.id, { type: 'revert', ...scope, unsure: true, path });
    setReverted(change);
  }
  const button = canRevert && <RevertButton path={path} revert={() => attempt(revert)} />;
  return (
    <div>
      <Diff
        change={whole.value?.[0] ?? change}
        isLoading={lacksLines && !whole.value && !whole.problem}
        action={reverted === change ? <span className="revert quiet">Reverted</span> : button}
      />
      <Problem text={problem ?? whole.problem} />
    </div>
  );
}

const FileDiff = memo(FileDiffView);

interface FilesProps {
  run: Run;
  /** It must be the same object from one drawing to the next, or every diff is drawn again. */
  scope: ReviewScope;
  files: FileChange[];
  pageSize: number;
}

export function FileDiffs({ run, scope, files, pageSize }: FilesProps) {
  const sought = useContext(Sought);
  const hitsFirst = useMemo(() => {
    const isHit = ({ path, diff }: FileChange) => Number(sought?.test(path) || sought?.test(diff));
    return sought ? files.toSorted((a, b) => isHit(b) - isHit(a)) : files;
  }, [files, sought]);
  const { shown, more } = usePages(hitsFirst, pageSize, 'start');
  const canRevert = hasFolder(run) && !run.activity.running;
  return (
    <div className="diffs">
      {shown.map((change) => (
        <FileDiff key={change.path} run={run} scope={scope} change={change} canRevert={canRevert} />
      ))}
      {more}
    </div>
  );
}
