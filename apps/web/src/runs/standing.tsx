import { type Entry, SessionView } from '@tarn/core/views';
import { getJson } from '../api.ts';
import { useLibrary } from '../library.ts';
import { useLoaded } from '../loaded.ts';
import { Problem } from '../parts.tsx';
import { hrefOf } from '../route.ts';
import type { Run } from '../run.ts';
import { AttemptState, Checks } from './checks.tsx';

/** For a run that is one of several attempts: how it fared. That is in the session that started them. */
export function Standing({ run }: { run: Run }) {
  const { sessions } = useLibrary();
  const { number, owner } = sessions?.find(({ sessionId }) => sessionId === run.id)?.attempt ?? {};
  const listed = sessions?.find(({ sessionId }) => sessionId === owner);
  const { value: attempt, problem } = useLoaded(listed && `${run.id} ${listed.time}`, async () => {
    const { attemptRuns } = SessionView.of(await getJson<Entry[]>(`/sessions/${listed?.sessionId}`)).past;
    return attemptRuns.flatMap(({ attempts }) => attempts).find(({ sessionId }) => sessionId === run.id);
  });
  if (!listed || !attempt) return <Problem text={problem} />;
  return (
    <>
      <p>
        <a href={hrefOf('session', listed.sessionId, 'attempts')}>Attempt {number}</a>{' '}
        <AttemptState state={attempt.state} />
      </p>
      <Checks attempt={attempt} />
    </>
  );
}
