// One step in full: its reasoning, its words and its calls.
import { type Call, describeStep, duration, parseArguments, type Step, stateOf, textOf } from '@tarn/core';
import { Box } from 'ink';
import { Barred, Block, Indented, Line, Paragraph, Words } from '../components/basics.tsx';
import { Diff } from '../components/diff.tsx';
import { componentItem, Passage } from '../components/draw.tsx';
import { LakeviewStep } from '../panel/lakeview.tsx';
import { wrap } from '../text/rows.ts';
import { BOLD, CYAN, DIM, RED } from '../text/style.ts';
import { markdownItem, ReasoningItem } from '../transcript/items.tsx';
import { type Page, pager } from './page.ts';
import { figuresOf } from './step-figures.ts';

type Slot = Step['calls'][number];

function fieldsOf(call: Call): [string, unknown][] {
  try {
    return Object.entries(parseArguments(call));
  } catch {
    // Broken arguments are shown as the model wrote them.
    return [['arguments', call.arguments]];
  }
}

function Field({ name, value }: { name: string; value: unknown }) {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  const spans = [{ text: `${name}:${text.includes('\n') ? '\n' : ' '}`, style: CYAN }, { text }];
  return <Passage draw={(width) => wrap(spans, width, { hard: true })} />;
}

export function CallInFull({ slot: { call, result, steps } }: { slot: Slot }) {
  const state = result ? `${result.headline}, ${duration(result.ms)}` : 'running';
  return (
    <Block>
      <Line right={<Words style={result?.isError ? RED : DIM}>{state}</Words>}>
        <Words style={BOLD}>{call.name}</Words>
      </Line>
      <Indented>
        {fieldsOf(call).map(([name, value]) => (
          <Field key={name} name={name} value={value} />
        ))}
        <Barred>
          {steps?.all.map((step) => (
            <Box key={step.number} flexDirection="column">
              <LakeviewStep step={step} open />
              {step.calls.map((inner) => (
                <CallInFull key={inner.call.id} slot={inner} />
              ))}
            </Box>
          ))}
        </Barred>
        {result && <Paragraph text={result.text || '(no output)'} lead={{ text: '→ ', style: DIM }} hard />}
        {result?.change && <Diff change={result.change} />}
      </Indented>
    </Block>
  );
}

function searchText({ call, result, steps }: Slot): string {
  const inner = steps?.all.flatMap(({ calls }) => calls.map(searchText)) ?? [];
  const values = fieldsOf(call).map(([, value]) => (typeof value === 'string' ? value : JSON.stringify(value)));
  return [call.name, call.arguments, ...values, result?.text, result?.change?.diff, ...inner].join(' ');
}

function StepHeading({ number, tags, task, facts }: { number: number; tags: string; task: string; facts: string }) {
  return (
    <>
      <Line>
        <Words style={BOLD}>Step {number}</Words> <Words style={CYAN}>{tags}</Words> <Words>{task}</Words>
      </Line>
      <Paragraph text={facts} style={DIM} />
    </>
  );
}

export function stepPage(step: Step): Page {
  const { blocks, model } = step.reply;
  const reasoning = textOf(blocks, 'reasoning');
  const heading = () => {
    const { input, output, cache, cost, time } = figuresOf(step);
    const facts = [stateOf(step), model, `${input} in, ${cache} cached, ${output} out`, cost, time].join(' · ');
    const tags = step.summary?.tags.join(' ') ?? '';
    return <StepHeading number={step.number} tags={tags} task={describeStep(step)} facts={facts} />;
  };
  return pager(heading, [
    ...(reasoning ? [new ReasoningItem(reasoning)] : []),
    markdownItem(textOf(blocks)),
    ...step.calls.map((slot) => componentItem(searchText(slot), () => <CallInFull slot={slot} />)),
  ]);
}
