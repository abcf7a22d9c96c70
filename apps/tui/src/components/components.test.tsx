import { SessionView } from '@tarn/core';
import { Box, Text } from 'ink';
import { render } from 'ink-testing-library';
import { describe, expect, test, vi } from 'vitest';
import { LakeviewStep } from '../panel/lakeview.tsx';
import { Standing } from '../panel/side-panel.tsx';
import { CommentBox, FileRow, FileTitle, ReviewHeading } from '../review/parts.tsx';
import { ParsedDiff } from '../text/diff.ts';
import { paintedRow, textIn } from '../text/rows.ts';
import { INVERSE, MAGENTA, unpainted } from '../text/style.ts';
import { Answer, UserMessage } from '../transcript/messages.tsx';
import { ToolCall } from '../transcript/tool-call.tsx';
import { CallInFull } from '../views/step-page.tsx';
import { TrajectoryRow } from '../views/trajectory.tsx';
import { Diff } from './diff.tsx';
import { drawComponent } from './draw.tsx';
import { Layout } from './layout.tsx';
import { StatusRow } from './status-row.tsx';

/** The testing library's terminal is 100 columns wide. */
const WIDTH = 100;
const squeezed = (line) =>
  unpainted(line)
    .trimEnd()
    .replace(/(?<=\S) {3,}/g, ' | ');

/** What Ink draws by itself, which must be what the painter makes of the same component. */
function shown(element) {
  const lines = render(<Column>{element}</Column>)
    .lastFrame()
    .split('\n')
    .map(squeezed);
  expect(drawComponent(element, WIDTH).map(paintedRow).map(squeezed)).toEqual(lines);
  return lines;
}

const Column = ({ children }) => <Box flexDirection="column">{children}</Box>;

const callState = (kind, subject, result, more = {}) => ({
  call: { callId: subject, name: kind === 'run' ? 'bash' : kind, kind, subject, origin: 'model' },
  result: { ms: 5, text: '', headline: 'exit 0', ...result },
  children: [],
  ...more,
});

function stepOf(tags, ...calls) {
  const usage = { input: 1200, output: 30, cacheRead: 0, cacheWrite: 0 };
  const blocks = calls.map((each, id) =>
    each.text ? { type: 'text', ...each } : { type: 'call', id: `${id}`, name: each.call.name, arguments: '{"a":1}' },
  );
  const made = calls.flatMap(({ call, result }, id) =>
    call
      ? [
          { ...call, type: 'tool_call', callId: `${id}` },
          { ...result, type: 'tool_result', callId: `${id}` },
        ]
      : [],
  );
  const events = [
    { type: 'reply', blocks, usage, costUsd: 0.5, ms: 10 },
    { type: 'summary', replyId: 1, tags },
    ...made,
  ];
  return SessionView.of(events.map((event, at) => ({ ...event, id: at + 1, agent: 'main' }))).past.steps.all[0];
}

test.each([
  [100, 3, ['heading', 'list | title', '                              body', '', '', '', 'status']],
  [80, 3, ['heading', 'list', 'title', 'body', '', '', 'status']],
  [100, 0, ['heading', 'body | panel', '', '', '', '', 'status']],
])('the layout at %i columns, with a list of %i', (width, listRows, lines) => {
  const shape = { width, height: 8, headingRows: 1, listRows, hasPanel: !listRows, dockRows: 1 };
  expect(shown(<Layout {...shape} fill={(name) => <Text>{name}</Text>} />)).toEqual(lines);
});

test('the status row says what is under way', () => {
  expect(shown(<StatusRow work={{ label: 'Thinking', seconds: 3 }} remark="Copied" />)).toEqual([
    '⠋ Thinking 3 s · esc to interrupt  Copied',
  ]);
});

describe('messages', () => {
  test('a prompt lists its attachments', () => {
    const message = { text: 'look\nhere', attachments: [{ path: 'a.py', headline: '2 lines' }] };
    expect(shown(<UserMessage message={message} open={false} />)).toEqual([
      '',
      '> look',
      '  here',
      '  + a.py (2 lines)',
    ]);
  });

  test('a link that is longer than a row is one link on each of its rows', () => {
    const address = `https://example.com/${'a'.repeat(120)}`;
    const rows = drawComponent(<Answer text={`(${address}).`} />, 80).map(paintedRow);
    const openings = rows.join('').match(/\x1b\]8;id=[^\x1b]+/g);
    expect([openings.length, new Set(openings).size, openings[0].endsWith(`;${address}`)]).toEqual([2, 1, true]);
  });
});

describe('a call', () => {
  const passes = Array.from({ length: 30 }, (_, n) => `  ✔ handles error ${n}`);

  test('shows the failure of a folded command, wherever it stands', () => {
    const text = [...passes, '  1) splits rows', '  AssertionError: 2 != 3', ...passes, '1 failing', 'done in 2s'];
    const state = callState('run', 'npm test', { text: text.join('\n'), isError: true, headline: 'exit 1' });
    expect(shown(<ToolCall state={state} open={false} />)).toEqual([
      '✗ bash npm test | exit 1 | 5 ms',
      '    1) splits rows',
      '    AssertionError: 2 != 3',
      '  1 failing',
      '  done in 2s',
      '  … 60 lines hidden (ctrl+o)',
    ]);
  });

  test("shows its subagent's latest calls behind a bar", () => {
    const children = ['a', 'b', 'c', 'd'].map((path) => callState('read', path, { headline: '1 line' }));
    const state = callState('delegate', 'look', { headline: '2 steps' }, { children });
    expect(shown(<ToolCall state={state} open={false} />).slice(1, 3)).toEqual([
      '  … 1 line hidden (ctrl+o)',
      '  │ ● read b | 1 line | 5 ms',
    ]);
  });

  test('keeps its indent out of what is copied', () => {
    const text = 'x'.repeat(150);
    const rows = drawComponent(<ToolCall state={callState('run', 'cat', { text })} open />, 80).slice(1);
    expect(rows.map(({ spans, joint }) => textIn(spans) + joint).join('')).toBe(`${text}\n`);
  });
});

test('a diff has syntax colours, and marks the words that changed', async () => {
  const diff = new ParsedDiff('a.ts', '@@ -1,1 +1,1 @@\n-const last = n - 1;\n+const last = size - 1;');
  const textsWith = (line, style) =>
    diff.rows(line, 80)[0].spans.flatMap((span) => (span.style?.split(';').includes(style) ? span.text : []));
  expect([textsWith(0, INVERSE), textsWith(1, INVERSE)]).toEqual([['n'], ['size']]);
  await vi.waitFor(() => expect(textsWith(1, MAGENTA)).toEqual(['const']), 20_000);
});

test('a diff shows a change of line ending, and characters that could hide code', () => {
  const change = { path: 'f', diff: '@@ -1,2 +1,2 @@\n kept\r\n-a\r\n+a\u202e' };
  expect(shown(<Diff change={change} />)).toEqual(['1 | kept', '2 - a␍', '2 + a\\u{202e}']);
});

test.each([
  [
    ' 1 VERIFY_FIX npm test: 2 failed',
    ['OUTLIER', 'VERIFY_FIX'],
    [callState('run', 'cd x && npm test 2>&1 | tail', { text: 'Tests  2 failed | 7 passed', exitCode: 0 })],
  ],
  [' 1 VERIFY_TEST pytest: 7 passed', ['VERIFY_TEST'], [callState('run', 'pytest', { text: '7 passed', exitCode: 0 })]],
  [' 1 WRITE_FIX Edited csv.ts, a.ts', ['WRITE_FIX'], [callState('edit', 'src/csv.ts'), callState('edit', 'a.ts')]],
  [' 1 REPORT All pass now.', ['REPORT'], [{ text: '| a | b |\n|---|---|\n\nAll **pass** now.' }]],
])('Lakeview says "%s"', (line, tags, calls) => {
  expect(shown(<LakeviewStep step={stepOf(tags, ...calls)} open={false} />)).toEqual([line]);
});

test('the side panel has the plan, the changed files, and the jobs with their addresses', () => {
  const props = {
    plan: [
      { text: 'Find it', status: 'done' },
      { text: 'Fix it', status: 'in_progress' },
    ],
    changed: [{ path: 'src/csv.ts', added: 1, removed: 1 }],
    changedCount: 1,
    jobs: [{ id: 1, command: 'npm run dev', ports: [{ port: 5173, state: 'open' }] }],
  };
  expect(shown(<Standing {...props} rows={3} width={WIDTH} />).filter(Boolean)).toEqual([
    'Plan | 1 of 2 done',
    '[>] Fix it',
    'Changed | 1 file · ctrl+x',
    'src/csv.ts | +1 -1',
    'Jobs | 1 running',
    'npm run dev | localhost:5173',
  ]);
});

test('the trajectory has a row for a step, which opens to its calls in full', () => {
  const step = stepOf(['EXAMINE_CODE'], callState('read', 'src/a.ts', { text: 'one', headline: '1 line' }));
  expect(shown(<TrajectoryRow step={step} chosen width={80} />)).toEqual([
    '›  1 ● EXAMINE_CODE Read a.ts | 1.2k | 30 | 0% | $0.50 | 15 ms',
  ]);
  expect(shown(<CallInFull slot={step.calls[0]} />)).toEqual(['', 'read | 1 line, 5 ms', '  a: 1', '  → one']);
});

test('the review screen names the scope, the file and the comment', () => {
  const file = { path: 'src/deep/new.ts', from: 'old.ts', status: 'renamed', added: 2, removed: 0 };
  expect(
    shown(
      <>
        <ReviewHeading scopes={['turn', 'session']} chosen="turn" summary="1 file" />
        <FileRow file={file} chosen width={28} comments={1} />
        <FileTitle file={file} place="file 1 of 1" />
        <CommentBox text={'Why?\x1b[2J'} />
      </>,
    ),
  ).toEqual([
    'Changes  turn  session | 1 file',
    '› R …/deep/new.ts | *1 +2 -0',
    '── src/deep/new.ts +2 -0 was old.ts | file 1 of 1',
    '    │ Why?',
  ]);
});
