import { clip, tellingLines } from '@tarn/core';
import { HiddenLines, Paragraph } from '../components/basics.tsx';
import { Passage } from '../components/draw.tsx';
import { line } from '../text/rows.ts';
import { DIM } from '../text/style.ts';

const FOLDED_LINES = 4;
const FAILURE_LINES = 6;
const LONE_LINE_CHARS = 400;

/** Each is cut to one row. */
function CutLines({ lines }: { lines: string[] }) {
  return <Passage draw={(width) => lines.map((text) => line([{ text, style: DIM }], width))} />;
}

/** What a command that still runs has printed last. */
export function LatestOutput({ text }: { text: string }) {
  return <CutLines lines={text.split('\n').slice(-FOLDED_LINES)} />;
}

interface OutputProps {
  text: string;
  open: boolean;
  hasFailed: boolean;
  /** A command's news can be anywhere in its output. A tool's is at the start. */
  source?: 'command' | 'tool';
}

export function Output({ text, open, hasFailed, source = 'command' }: OutputProps) {
  if (open) return <Paragraph text={text} style={DIM} hard />;
  const lines = text.split('\n');
  if (lines.length === 1) return <Paragraph text={clip(text, LONE_LINE_CHARS)} style={DIM} />;
  const most = hasFailed ? FAILURE_LINES : FOLDED_LINES;
  const shown = source === 'command' ? tellingLines(lines, most, hasFailed) : lines.slice(0, FOLDED_LINES);
  return (
    <>
      <CutLines lines={shown} />
      <HiddenLines lines={lines.length - shown.length} />
    </>
  );
}
