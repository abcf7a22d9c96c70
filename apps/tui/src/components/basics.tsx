// The pieces that the other components are made of. All text loses its control characters on the way through them.
import { count } from '@tarn/core';
import { Box, Text } from 'ink';
import type { ReactNode } from 'react';
import { flattened, type WrapOptions, wrap } from '../text/rows.ts';
import { DIM, GREEN, paint, RED } from '../text/style.ts';
import { Passage } from './draw.tsx';

const SPINNER_FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
/** The most that the right part of a line can take. */
const RIGHT_COLUMNS = 44;
export const SPINNER_MS = 125;
export const SPINNER_AT_REST = SPINNER_FRAMES.charAt(0);

export const spinner = (): string => SPINNER_FRAMES.charAt(Math.floor(Date.now() / SPINNER_MS) % SPINNER_FRAMES.length);

type Piece = string | number | false | undefined;

/** Words within a `Line`. */
export function Words({ style, children }: { style?: string; children: Piece | Piece[] }) {
  const pieces = [children].flat().filter((piece) => piece !== false);
  return <Text>{paint(flattened(pieces.join('')), style)}</Text>;
}

/** Exactly one row, cut to fit, with `right` against the far edge. */
export function Line({ children, right }: { children?: ReactNode; right?: ReactNode }) {
  return (
    <Box height={1} justifyContent="space-between" columnGap={2}>
      <Text wrap="truncate-end">{children ?? ' '}</Text>
      {right && (
        <Box flexShrink={0} maxWidth={RIGHT_COLUMNS}>
          <Text wrap="truncate-end">{right}</Text>
        </Box>
      )}
    </Box>
  );
}

interface ParagraphProps extends WrapOptions {
  text: string;
  style?: string;
}

export function Paragraph({ text, style, ...options }: ParagraphProps) {
  return <Passage draw={(width) => wrap({ text, style }, width, options)} />;
}

/** Stands a blank line below what came before. */
export function Block({ children }: { children: ReactNode }) {
  return (
    <Box flexDirection="column" marginTop={1}>
      {children}
    </Box>
  );
}

export function Indented({ children }: { children: ReactNode }) {
  return (
    <Box flexDirection="column" paddingLeft={2}>
      {children}
    </Box>
  );
}

/** With a bar down its left side. */
export function Barred({ children }: { children: ReactNode }) {
  return (
    <Box
      flexDirection="column"
      paddingLeft={1}
      borderStyle="single"
      borderDimColor
      borderTop={false}
      borderRight={false}
      borderBottom={false}
    >
      {children}
    </Box>
  );
}

export function HiddenLines({ lines }: { lines: number }) {
  if (lines <= 0) return null;
  return (
    <Line>
      <Words style={DIM}>… {count(lines, 'line')} hidden (ctrl+o)</Words>
    </Line>
  );
}

export function ChangeCounts({ added, removed }: { added: number; removed: number }) {
  return (
    <>
      <Words style={GREEN}>+{added}</Words> <Words style={RED}>-{removed}</Words>
    </>
  );
}
