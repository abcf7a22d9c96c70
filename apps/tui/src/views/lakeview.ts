import { describeTodo, type Step, type Steps, type Tag, type Todo } from '@tarn/core';
import { BLANK, line, type Row, wrap } from '../text/rows.ts';
import { BOLD, CYAN, DIM, GREEN, MAGENTA, RED, type Span } from '../text/style.ts';
import type { Item } from '../transcript/viewport.ts';

const TAG_STYLES: Partial<Record<Tag, string>> = {
  WRITE_FIX: MAGENTA,
  WRITE_TEST: MAGENTA,
  VERIFY_FIX: GREEN,
  VERIFY_TEST: GREEN,
  EXAMINE_CODE: CYAN,
};
const CHANGED_FILES = 5;

export const tagSpans = ({ summary }: Step): Span[] =>
  (summary?.tags ?? []).map((tag) => ({ text: `${tag} `, style: TAG_STYLES[tag] ?? DIM }));

export const lakeviewItem = (step: Step): Item => ({
  draw(width) {
    const lead = { text: `${step.number} `.padStart(3), style: DIM };
    const { task = '', details } = step.summary ?? {};
    const below = details
      ? wrap({ text: details, style: DIM }, width, { lead: { text: ' '.repeat(lead.text.length) } })
      : [];
    return [...wrap([...tagSpans(step), { text: task }], width, { lead }), ...below.slice(0, 3)];
  },
});

export const changeCounts = ({ added, removed }: { added: number; removed: number }): Span[] => [
  { text: `+${added} `, style: GREEN },
  { text: `-${removed}`, style: RED },
];

export function changedRows({ changed, changedCount }: Steps, width: number): Row[] {
  if (!changed.size) return [];
  const more = changedCount > CHANGED_FILES ? [{ text: `${changedCount} files`, style: DIM }] : [];
  const files = [...changed]
    .slice(-CHANGED_FILES)
    .map(([text, counts]) => line([{ text }], width, changeCounts(counts)));
  return [BLANK, line([{ text: 'Changed', style: BOLD }], width, more), ...files];
}

export function planRows(plan: Todo[], width: number): Row[] {
  const open = plan.filter(({ status }) => status !== 'done');
  const progress = { text: `${plan.length - open.length} of ${plan.length} done`, style: DIM };
  return open.length
    ? [
        BLANK,
        line([{ text: 'Plan', style: BOLD }], width, [progress]),
        ...open.slice(0, 5).map((todo) => line([{ text: describeTodo(todo) }], width)),
      ]
    : [];
}
