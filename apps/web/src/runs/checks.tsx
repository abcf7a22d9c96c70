// How an attempt stands, and what the user's check said of it.
import type { Attempt, CheckRun } from '@tarn/core/views';
import { Output } from '../trace/text.tsx';

const STATES: Record<Attempt['state'], [words: string, tone: string]> = {
  waiting: ['waiting', ''],
  running: ['running', 'running'],
  verifying: ['being checked', 'running'],
  unfinished: ['unfinished', 'limit'],
  empty: ['changed nothing', ''],
  duplicate: ['duplicate', ''],
  failed: ['failed', 'failed'],
  rejected: ['rejected', 'failed'],
  passed: ['passed', 'done'],
  chosen: ['winner', 'done winner'],
};

export const describeAttemptState = (state: Attempt['state']): string => STATES[state][0];

export function AttemptState({ state }: Pick<Attempt, 'state'>) {
  const [words, tone] = STATES[state];
  return <span className={`status ${tone}`}>{words}</span>;
}

export const Verdict = ({ passed }: { passed: boolean }) => (
  <span className={passed ? 'status done' : 'status failed'}>{passed ? 'passed' : 'failed'}</span>
);

export const Check = ({ title, passed, output }: CheckRun & { title: string }) => (
  <div className="check">
    <p className="quiet">
      {title} <Verdict passed={passed} />
    </p>
    <Output text={output || '(no output)'} from="end" />
  </div>
);

export function Checks({ attempt: { check, earlierTests, othersTests } }: { attempt: Attempt }) {
  return (
    <>
      {check && <Check title="The check" {...check} />}
      {earlierTests && <Check title={`With ${earlierTests.files.join(', ')} as before`} {...earlierTests} />}
      {othersTests?.map(({ of, passed }) => (
        <p key={of} className="quiet">
          With the tests of attempt {of} <Verdict passed={passed} />
        </p>
      ))}
    </>
  );
}
