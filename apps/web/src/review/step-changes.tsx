import { type Checkpoint, count, type FileChange } from '@tarn/core/views';
import { tellsAll } from '@tarn/server/scopes';
import { useMemo } from 'react';
import { hrefOf } from '../route.ts';
import type { Run } from '../run.ts';
import { Diff, FileLine } from '../trace/diff.tsx';
import { FileDiffs } from './files.tsx';
import { useChanges } from './source.ts';

const FILES_AT_ONCE = 5;

interface Props {
  run: Run;
  checkpoint: Pick<Checkpoint, 'id' | 'count' | 'files'>;
  /** The diff in the call's result, which may have been cut. */
  change?: FileChange;
}

/** What the journal itself says, until the diffs have come or if they cannot. */
function Outline({ checkpoint: { files, count: total }, change }: Omit<Props, 'run'>) {
  if (change && total === 1) return <Diff change={change} />;
  const listed = files.slice(0, FILES_AT_ONCE);
  return (
    <>
      {listed.map((file) => (
        <FileLine key={file.path} {...file} />
      ))}
      {total > listed.length && <p className="quiet">and {count(total - listed.length, 'more file')}</p>}
    </>
  );
}

/** What one call or job changed, whether or not that has since been undone. */
export function CheckpointChanges({ run, checkpoint, change }: Props) {
  const scope = useMemo(() => ({ checkpoint: checkpoint.id }), [checkpoint.id]);
  const told = useMemo(() => (change && tellsAll(change, checkpoint) ? [change] : undefined), [change, checkpoint]);
  const { value: files = told, problem } = useChanges(run, scope, !told);
  if (!files) {
    return (
      <>
        <Outline checkpoint={checkpoint} change={change} />
        {problem && <p className="quiet">{problem}</p>}
      </>
    );
  }
  if (!files.length) return <p className="quiet">Only files that git now ignores.</p>;
  return (
    <>
      {files.length > FILES_AT_ONCE && (
        <p className="tally">
          <a href={hrefOf('session', run.id, 'review', checkpoint.id)}>Review {count(files.length, 'file')}</a>
        </p>
      )}
      <FileDiffs run={run} scope={scope} files={files} pageSize={FILES_AT_ONCE} />
    </>
  );
}
