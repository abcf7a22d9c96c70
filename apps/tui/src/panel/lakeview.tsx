import { type Deed, deedsOf, describeStep, type Step, type Tag, tagsOf } from '@tarn/core';
import { Box } from 'ink';
import { Line, Paragraph, Words } from '../components/basics.tsx';
import { drawComponent, Passage } from '../components/draw.tsx';
import { wrap } from '../text/rows.ts';
import { BOLD, CYAN, DIM, GREEN, MAGENTA, RED, type Span } from '../text/style.ts';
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

function mainTag(step: Step): Span {
  const tags = tagsOf(step);
  const [tag, style] = TAG_STYLES.find(([each]) => tags.includes(each)) ?? [];
  return { text: tag ? `${tag} ` : '', style };
}

export function MainTag({ step }: { step: Step }) {
  const { text, style } = mainTag(step);
  return <Words style={style}>{text}</Words>;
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

/** Those that stand under a step's first line. */
function Deeds({ deeds, style }: { deeds: Deed[]; style?: string }) {
  return deeds.map((deed, index) => <DeedLine key={index} deed={deed} style={style} />);
}

/** `open` adds the details that a model has written, and shows every deed. */
export function LakeviewStep({ step, open }: { step: Step; open: boolean }) {
  const { summary, calls } = step;
  const deeds = deedsOf(step);
  const number = { text: `${step.number} `.padStart(3), style: DIM };
  const latest = (all: Deed[]) => (open ? all : all.slice(-DEEDS_SHOWN));
  if (summary?.refined) {
    return (
      <>
        <Passage draw={(width) => wrap([mainTag(step), { text: summary.task }], width, { lead: number })} />
        <Box flexDirection="column" paddingLeft={number.text.length}>
          {open && summary.details && <Paragraph text={summary.details} style={DIM} />}
          {calls.length > 0 && <Deeds deeds={latest(deeds)} style={DIM} />}
        </Box>
      </>
    );
  }
  const [first, ...others] = deeds;
  return (
    <>
      <Box>
        <Box flexShrink={0}>
          <Line>
            <Words style={number.style}>{number.text}</Words>
            <MainTag step={step} />
          </Line>
        </Box>
        {first && <DeedLine deed={first} />}
      </Box>
      <Box flexDirection="column" paddingLeft={number.text.length}>
        <Deeds deeds={latest(others)} />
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
