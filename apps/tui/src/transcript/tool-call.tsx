import {
  count,
  describeChanges,
  describeTodo,
  duration,
  type EventOf,
  type FileChange,
  type FileCounts,
  type Todo,
} from '@tarn/core';
import { Box } from 'ink';
import { Barred, ChangeCounts, HiddenLines, Indented, Line, Paragraph, spinner, Words } from '../components/basics.tsx';
import { Diff } from '../components/diff.tsx';
import { Passage } from '../components/draw.tsx';
import { widthOf } from '../text/measure.ts';
import { wrap } from '../text/rows.ts';
import { BOLD, CYAN, DIM, GREEN, mix, RED, YELLOW } from '../text/style.ts';
import { Answer } from './messages.tsx';
import { LatestOutput, Output } from './output.tsx';

const EDIT_DIFF_LINES = 24;
const COMMAND_DIFF_LINES = 12;
const CHILDREN_SHOWN = 3;
/** Of the files that a command has changed, the transcript shows this many. */
export const FILES_SHOWN = 3;
const TIME_COLUMNS = 9;
const TODO_STYLES = { done: DIM, in_progress: BOLD, pending: '' };

/** What the user is being asked to approve. */
export interface Request {
  text: string;
  change?: Pick<FileChange, 'path' | 'diff'>;
}

export interface CallState {
  call: EventOf<'tool_call'>;
  started: number;
  result?: EventOf<'tool_result'>;
  /** What it has printed last, while it runs. */
  tail?: string;
  /** The calls of the subagent that it started. */
  children: CallState[];
  request?: Request;
  /** The files that a command has changed, and their diffs once those have been fetched. */
  checkpoint?: EventOf<'checkpoint'>;
  diffs?: FileChange[];
}

/** Whether anything stands under a call's line while it is folded. */
export function hasBody({ call, result, tail, children, checkpoint }: CallState): boolean {
  const hasPrinted = call.kind === 'run' && Boolean(result?.text ?? tail);
  return (
    hasPrinted || Boolean(children.length || checkpoint?.count || result?.todos || result?.change || result?.isError)
  );
}

function statusOf({ request, result, started }: CallState) {
  if (request) return { mark: '?', markStyle: mix(BOLD, YELLOW), words: 'waiting for you', style: '', time: '' };
  if (!result) {
    const time = `${((Date.now() - started) / 1000).toFixed(1)} s`;
    return { mark: spinner(), markStyle: CYAN, words: 'running', style: DIM, time };
  }
  const outcome = result.isError
    ? { mark: '✗', markStyle: RED, style: RED }
    : { mark: '●', markStyle: GREEN, style: DIM };
  return { ...outcome, words: result.headline, time: duration(result.ms) };
}

function Head({ state }: { state: CallState }) {
  const { mark, markStyle, words, style, time } = statusOf(state);
  const right = (
    <>
      <Words style={style}>{words}</Words>
      <Words style={DIM}>{time.padStart(TIME_COLUMNS)}</Words>
    </>
  );
  return (
    <Line right={right}>
      <Words style={markStyle}>{mark}</Words> <Words style={BOLD}>{state.call.name}</Words>{' '}
      <Words>{state.call.subject}</Words>
    </Line>
  );
}

/** Nothing, if the call's own line had room for it. */
function WholeSubject({ state }: { state: CallState }) {
  const { name, subject } = state.call;
  const needed = widthOf(`${name} ${subject}  ${statusOf(state).words}`) + TIME_COLUMNS;
  const fits = (width: number) => needed <= width && !subject.includes('\n');
  return <Passage draw={(width) => (fits(width) ? [] : wrap({ text: subject }, width, { hard: true }))} />;
}

export function RequestInFull({ request: { text, change } }: { request: Request }) {
  return (
    <>
      <Paragraph text={text} style={BOLD} hard />
      {change && <Diff change={change} />}
    </>
  );
}

function Plan({ todos }: { todos: Todo[] }) {
  const rowsOf = (todo: Todo, width: number) =>
    wrap({ text: describeTodo(todo), style: TODO_STYLES[todo.status] }, width);
  return <Passage draw={(width) => todos.flatMap((todo) => rowsOf(todo, width))} />;
}

function Subagent({ state: { call, children, result }, open }: { state: CallState; open: boolean }) {
  const shown = children.filter((child, index) => open || child.request || index >= children.length - CHILDREN_SHOWN);
  const report = result?.text ?? '';
  // The report of a subagent that the user started is the answer to them, so it is never folded.
  const isAnswer = call.origin === 'user' && !result?.isError;
  return (
    <>
      <HiddenLines lines={children.length - shown.length} />
      <Barred>
        {shown.map((child) =>
          open || child.request ? (
            <ToolCall key={child.call.callId} state={child} open={false} />
          ) : (
            <Head key={child.call.callId} state={child} />
          ),
        )}
      </Barred>
      {isAnswer && <Answer text={report} />}
      {!isAnswer && report && (open || result?.isError) && <Output text={report} open={open} hasFailed source="tool" />}
    </>
  );
}

function Body({ state, open }: { state: CallState; open: boolean }) {
  const { call, result, tail, request, checkpoint } = state;
  if (request) return <RequestInFull request={request} />;
  if (result?.todos) return <Plan todos={result.todos} />;
  if (call.kind === 'delegate') return <Subagent state={state} open={open} />;
  if (result?.change) return <Diff change={result.change} limit={open ? undefined : EDIT_DIFF_LINES} />;
  if (!result) return tail ? <LatestOutput text={tail} /> : null;
  // What the model is told of the changed files stands below, with their diffs.
  const text = checkpoint ? result.text.replace(describeChanges(checkpoint), '').trimEnd() : result.text;
  if (!text || !(open || hasBody(state))) return null;
  const source = call.kind === 'run' ? 'command' : 'tool';
  return <Output text={text} open={open} hasFailed={Boolean(result.isError)} source={source} />;
}

function verbFor({ status, from }: FileCounts): string {
  if (from) return `moved ${from} to`;
  return status === 'deleted' ? 'deleted' : 'changed';
}

function CommandsChanges({ state: { checkpoint, diffs = [], result }, open }: { state: CallState; open: boolean }) {
  if (!checkpoint || result?.change) return null;
  const files = checkpoint.files.slice(0, FILES_SHOWN);
  const more = checkpoint.count - files.length;
  return (
    <>
      {files.map((file) => {
        const change = diffs.find(({ path }) => path === file.path);
        return (
          <Box key={file.path} flexDirection="column">
            <Line>
              <Words style={DIM}>{verbFor(file)}</Words> <Words>{file.path}</Words>{' '}
              {file.added + file.removed > 0 && <ChangeCounts {...file} />}
            </Line>
            {change && <Diff change={change} limit={open ? undefined : COMMAND_DIFF_LINES} />}
          </Box>
        );
      })}
      {more > 0 && (
        <Line>
          <Words style={DIM}>and {count(more, 'more file')} (ctrl+x)</Words>
        </Line>
      )}
    </>
  );
}

export function ToolCall({ state, open }: { state: CallState; open: boolean }) {
  return (
    <>
      <Head state={state} />
      <Indented>
        {open && !state.request && <WholeSubject state={state} />}
        <Body state={state} open={open} />
        <CommandsChanges state={state} open={open} />
      </Indented>
    </>
  );
}
