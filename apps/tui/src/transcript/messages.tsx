// All that stands in the transcript, apart from calls.
import { type Attempt, clip, describeAttempt, type EventOf, type Job, oneLine, printable } from '@tarn/core';
import { Block, HiddenLines, Indented, Line, Paragraph, Words } from '../components/basics.tsx';
import { Passage } from '../components/draw.tsx';
import { markdownRows } from '../text/markdown.ts';
import { wrap } from '../text/rows.ts';
import { BOLD, CYAN, DIM, GREEN, ITALIC, mix, RED } from '../text/style.ts';
import { Output } from './output.tsx';

const PROMPT_LINES = 12;
const PROMPT_CHARS = 1200;
const LIVE_REASONING_ROWS = 3;

export function Note({ text, style }: { text: string; style?: string }) {
  return (
    <Block>
      <Paragraph text={text} style={style} />
    </Block>
  );
}

export type Fact = readonly [name: string, value: string];

/** Names on the left, and their values beside them. */
export function Facts({ title, pairs }: { title: string; pairs: Fact[] }) {
  const longest = Math.max(...pairs.map(([name]) => name.length));
  const rowsOf = ([name, text]: Fact, width: number) =>
    wrap({ text }, width, { lead: { text: `${printable(name).padEnd(longest)}  `, style: CYAN } });
  return (
    <Block>
      <Paragraph text={title} style={BOLD} />
      <Indented>
        <Passage draw={(width) => pairs.flatMap((pair) => rowsOf(pair, width))} />
      </Indented>
    </Block>
  );
}

export function UserMessage({ message, open }: { message: EventOf<'user'>; open: boolean }) {
  const { text, attachments = [] } = message;
  const shown = open ? text : clip(text.split('\n', PROMPT_LINES).join('\n'), PROMPT_CHARS);
  return (
    <Block>
      <Paragraph text={shown} style={BOLD} lead={{ text: '> ', style: mix(BOLD, CYAN) }} />
      <Indented>
        {shown !== text && <HiddenLines lines={text.slice(shown.length + 1).split('\n').length} />}
        {attachments.map(({ path, headline }) => (
          <Line key={path}>
            <Words style={DIM}>
              + {path} ({headline})
            </Words>
          </Line>
        ))}
      </Indented>
    </Block>
  );
}

/** The model's Markdown. Each of its blocks brings a blank line along. */
export function Answer({ text }: { text: string }) {
  return <Passage draw={(width) => markdownRows(text, width)} />;
}

const REASONING_STYLE = mix(DIM, ITALIC);
const REASONING_BAR = { text: '┆ ', style: DIM };

/** The end of reasoning that is still arriving. */
export function latestReasoningRows(text: string, width: number) {
  const start = Math.max(0, text.lastIndexOf('\n', text.length - 4 * width), text.length - 4000);
  const recent = text.slice(start).trim().replace(/\n+/g, '\n');
  const rows = wrap({ text: recent, style: REASONING_STYLE }, width, { lead: REASONING_BAR, hang: REASONING_BAR });
  return rows.slice(-LIVE_REASONING_ROWS);
}

/** Folded, it shows its first words. */
export function Reasoning({ text, open }: { text: string; open: boolean }) {
  return (
    <Block>
      {open ? (
        <Paragraph text={text.trim()} style={REASONING_STYLE} lead={REASONING_BAR} hang={REASONING_BAR} />
      ) : (
        <Line>
          <Words style={DIM}>{REASONING_BAR.text}</Words>
          <Words style={REASONING_STYLE}>{oneLine(text, 400)}</Words>
        </Line>
      )}
    </Block>
  );
}

const ATTEMPT_STYLES: Partial<Record<Attempt['state'], string>> = {
  running: '',
  verifying: '',
  passed: GREEN,
  chosen: mix(BOLD, GREEN),
};

export function Attempts({ attempts }: { attempts: Attempt[] }) {
  return (
    <Block>
      {attempts.map((attempt) => (
        <Line key={attempt.number}>
          <Words style={ATTEMPT_STYLES[attempt.state] ?? DIM}>{describeAttempt(attempt)}</Words>
        </Line>
      ))}
    </Block>
  );
}

export function JobEnd({ job, open }: { job: Job; open: boolean }) {
  const hasFailed = job.state === 'exited' && job.exitCode !== 0;
  return (
    <Block>
      <Line right={<Words style={hasFailed ? RED : DIM}>{job.status}</Words>}>
        <Words style={hasFailed ? RED : DIM}>{hasFailed ? '✗' : '■'}</Words> <Words style={BOLD}>job {job.id}</Words>{' '}
        <Words>{job.command}</Words>
      </Line>
      {job.tail && (
        <Indented>
          <Output text={job.tail} hasFailed={hasFailed} open={open} />
        </Indented>
      )}
    </Block>
  );
}
