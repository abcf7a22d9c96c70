import { count, describeTodo, type Job, type SessionView, type Todo } from '@tarn/core';
import type { ReactNode } from 'react';
import { Block, ChangeCounts, Line, Words } from '../components/basics.tsx';
import { Still } from '../components/draw.tsx';
import { shortPath } from '../text/measure.ts';
import { BOLD, CYAN, DIM, YELLOW } from '../text/style.ts';
import type { Viewport } from '../transcript/viewport.ts';
import { LakeviewHeading } from './lakeview.tsx';

const MOST_IN_SECTION = 6;
/** Room for the counts beside a path. */
const COUNTS_COLUMNS = 12;

function Section({ title, remark, children }: { title: string; remark: string; children: ReactNode }) {
  return (
    <Block>
      <Line right={<Words style={DIM}>{remark}</Words>}>
        <Words style={BOLD}>{title}</Words>
      </Line>
      {children}
    </Block>
  );
}

function JobLine({ job: { command, ports } }: { job: Pick<Job, 'command' | 'ports'> }) {
  const open = ports.filter(({ state }) => state === 'open').map(({ port }) => `localhost:${port}`);
  const taken = ports.map(({ port }) => `${port} is taken`);
  const addresses = open.length ? (
    <Words style={CYAN}>{open.join(' ')}</Words>
  ) : (
    <Words style={YELLOW}>{taken[0]}</Words>
  );
  return (
    <Line right={ports.length > 0 && addresses}>
      <Words>{command}</Words>
    </Line>
  );
}

interface StandingProps {
  plan: Todo[];
  changed: { path: string; added: number; removed: number }[];
  changedCount: number;
  /** Those that run. */
  jobs: Pick<Job, 'id' | 'command' | 'ports'>[];
  /** The rows that each section has under its title. */
  rows: number;
  width: number;
}

/** How the work stands: the plan, the changed files and the jobs. */
export function Standing({ plan, changed, changedCount, jobs, rows, width }: StandingProps) {
  const open = plan.filter(({ status }) => status !== 'done');
  return (
    <>
      {open.length > 0 && (
        <Section title="Plan" remark={`${plan.length - open.length} of ${plan.length} done`}>
          {open.slice(0, rows).map((todo) => (
            <Line key={plan.indexOf(todo)}>
              <Words style={todo.status === 'pending' ? DIM : ''}>{describeTodo(todo)}</Words>
            </Line>
          ))}
        </Section>
      )}
      {changedCount > 0 && (
        <Section title="Changed" remark={`${count(changedCount, 'file')} · ctrl+x`}>
          {changed.slice(-rows).map((file) => (
            <Line key={file.path} right={file.added + file.removed > 0 && <ChangeCounts {...file} />}>
              <Words>{shortPath(file.path, width - COUNTS_COLUMNS)}</Words>
            </Line>
          ))}
        </Section>
      )}
      {jobs.length > 0 && (
        <Section title="Jobs" remark={`${jobs.length} running`}>
          {jobs.slice(-rows).map((job) => (
            <JobLine key={job.id} job={job} />
          ))}
        </Section>
      )}
    </>
  );
}

/** Lakeview's latest steps, and under them how the work stands. */
export class SidePanel {
  readonly #heading = new Still();
  readonly #standing = new Still();

  lines({ past, activity }: SessionView, steps: Viewport, width: number, height: number): string[] {
    // With all three sections, the steps still keep about a third of the height.
    const rows = Math.max(1, Math.min(MOST_IN_SECTION, Math.floor((height * 2) / 9) - 2));
    const changed = [...past.steps.changed]
      .slice(-rows)
      .map(([path, { added, removed }]) => ({ path, added, removed }));
    const running = activity.jobs.filter(({ state }) => state === 'running');
    const jobs = running.map(({ id, command, ports }) => ({ id, command, ports }));
    const props = { plan: past.plan, changed, changedCount: past.steps.changedCount, jobs, rows, width };
    const heading = this.#heading.lines(<LakeviewHeading />, width);
    const standing = this.#standing.lines(<Standing {...props} />, width);
    return [...heading, ...steps.lines(width, Math.max(1, height - heading.length - standing.length)), ...standing];
  }
}
