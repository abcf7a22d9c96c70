import type { FileChange } from '@tarn/core';
import { useMemo } from 'react';
import { ParsedDiff } from '../text/diff.ts';
import { HiddenLines } from './basics.tsx';
import { Passage } from './draw.tsx';

interface DiffProps {
  change: Pick<FileChange, 'path' | 'diff'>;
  /** It is folded after about this many lines. */
  limit?: number;
}

export function Diff({ change: { path, diff }, limit = Number.POSITIVE_INFINITY }: DiffProps) {
  const parsed = useMemo(() => new ParsedDiff(path, diff), [path, diff]);
  const { lines } = parsed;
  const shown = lines.length > limit + 1 ? lines.slice(0, limit) : lines;
  return (
    <>
      <Passage draw={(width) => shown.flatMap((_, index) => parsed.rows(index, width))} />
      <HiddenLines lines={lines.length - shown.length} />
    </>
  );
}
