import { type Deed, deedsOf, describeDeed, type Step, type Tag } from '@tarn/core';
import { Box } from 'ink';
import { Line, Paragraph, Words } from '../components/basics.tsx';
import { drawComponent } from '../components/draw.tsx';
import { BOLD, CYAN, DIM, GREEN, MAGENTA, RED } from '../text/style.ts';
import { type Item, Viewport } from '../transcript/viewport.ts';
import type { Page } from '../views/page.ts';

/** A step shows the first of these that it has. */
const TAG_STYLES: [Tag, string][] = [
  ['WRITE_FIX', MAGENTA],
  ['WRITE_TEST', MAGENTA],
  ['VERIFY_FIX', GREEN],
  ['VERIFY_TEST', GREEN],
  ['EXAMINE_CODE', CYAN],
  ['REPORT', DIM],
  ['THINK', DIM],
  ['OUTLIER', DIM],
];
const DEEDS_SHOWN = 3;
const OUTCOME_COLUMNS = 14;

export function MainTag({ step }: { step: Step }) {
  // The tags were given before the step ran, when a command that edits could still pass for a check.
  const hasEditedByCommand = step.calls.some(({ start, result }) => start?.kind === 'run' && result?.edited);
  const tags = hasEditedByCommand ? ['WRITE_FIX'] : step.summary?.tags;
  const [tag, style] = TAG_STYLES.find(([each]) => tags?.includes(each)) ?? [];
  return tag ? <Words style={style}>{tag} </Words> : null;
}

/** A model's words for the step, if there are any, and otherwise what it did. */
export function describeStep(step: Step): string {
  return step.summary?.refined ? step.summary.task : deedsOf(step).map(describeDeed).join('; ');
}

/** If room is short it is the deed that is cut, and never its outcome. */
function DeedLine({ deed: { what, outcome, hasFailed }, style }: { deed: Deed; style?: string }) {
  return (
    <Box>
      <Line>
        <Words style={style}>{what}</Words>
      </Line>
      {outcome && (
        <Box flexShrink={0} maxWidth={OUTCOME_COLUMNS}>
          <Line>
            <Words style={hasFailed ? RED : DIM}>: {outcome}</Words>
          </Line>
        </Box>
      )}
    </Box>
  );
}

/** `open` adds the details that a model has written. */
export function LakeviewStep({ step, open }: { step: Step; open: boolean }) {
  const refined = step.summary?.refined ? step.summary : undefined;
  const deeds = deedsOf(step);
  const [first, ...others] = refined ? [{ what: refined.task }, ...(step.calls.length ? deeds : [])] : deeds;
  const number = `${step.number} `.padStart(3);
  return (
    <>
      <Box>
        <Box flexShrink={0}>
          <Line>
            <Words style={DIM}>{number}</Words>
            <MainTag step={step} />
          </Line>
        </Box>
        {first && <DeedLine deed={first} />}
      </Box>
      <Box flexDirection="column" paddingLeft={number.length}>
        {open && refined?.details && <Paragraph text={refined.details} style={DIM} />}
        {others.slice(open ? 0 : -DEEDS_SHOWN).map((deed, index) => (
          <DeedLine key={index} deed={deed} style={refined && DIM} />
        ))}
      </Box>
    </>
  );
}

export const lakeviewItem = (step: Step): Item => ({
  get text() {
    return `${step.summary?.tags.join(' ')} ${describeStep(step)} ${step.summary?.details}`;
  },
  draw: (width, open) => drawComponent(<LakeviewStep step={step} open={open} />, width),
});

export function LakeviewHeading() {
  return (
    <Line>
      <Words style={BOLD}>Lakeview</Words>
    </Line>
  );
}

/** Lakeview at the full width, with all its details. */
export function lakeviewPage(items: Item[]): Page {
  const viewport = new Viewport(items);
  viewport.expanded = true;
  return { heading: () => <LakeviewHeading />, hints: ['↑↓ scroll', 'esc back'], viewport };
}
