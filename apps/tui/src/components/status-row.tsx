import { CYAN, DIM } from '../text/style.ts';
import { Line, SPINNER_AT_REST, Words } from './basics.tsx';

interface StatusRowProps {
  /** What is under way. */
  work?: { label: string; seconds: number };
  remark?: string;
}

/** The painter turns the spinner, so that Ink draws this row once a second and not eight times. */
export function StatusRow({ work, remark }: StatusRowProps) {
  return (
    <Line>
      {work && (
        <>
          <Words style={CYAN}>{SPINNER_AT_REST}</Words> <Words>{work.label}</Words>{' '}
          <Words style={DIM}>{`${work.seconds} s · esc to interrupt  `}</Words>
        </>
      )}
      <Words style={CYAN}>{remark}</Words>
    </Line>
  );
}
