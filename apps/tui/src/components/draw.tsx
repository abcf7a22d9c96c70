// Where components meet the painter. Ink lays a component out once, and the painter keeps its rows.
import { Box, type DOMElement, measureElement, renderToString, Text } from 'ink';
import { createContext, type ReactElement, useContext, useLayoutEffect, useRef, useState } from 'react';
import { widthOf } from '../text/measure.ts';
import { BLANK, paintedRow, type Row, textIn } from '../text/rows.ts';
import { spansIn } from '../text/style.ts';
import type { Item } from '../transcript/viewport.ts';

type Draw = (width: number) => Row[];

/** For each line of Ink's output that stands for a passage: the column where it starts, and its rows. */
type Passages = Map<number, { x: number; rows: Row[] }>;

const PassageCollector = createContext<Passages | undefined>(undefined);

/**
 * Text of any length, in the width that Ink gives it. Ink spends time on every character and forgets where it broke a
 * line, which copying must know. So under `drawComponent` Ink only places a passage, and the painter fills it in.
 */
export function Passage({ draw }: { draw: Draw }) {
  const collector = useContext(PassageCollector);
  const box = useRef<DOMElement>(null);
  const [shown, setShown] = useState<Row[]>([]);
  useLayoutEffect(() => {
    const { x, y, width } = measureElement(box.current as DOMElement);
    if (collector) collector.set(y, { x, rows: draw(width) });
    else setShown(draw(width));
  }, [collector, draw]);
  return (
    <Box ref={box} minHeight={collector ? 1 : 0}>
      {shown.length > 0 && <Text>{shown.map(paintedRow).join('\n')}</Text>}
    </Box>
  );
}

export function drawComponent(element: ReactElement, width: number): Row[] {
  const passages: Passages = new Map();
  const output = renderToString(
    <PassageCollector value={passages}>
      <Box flexDirection="column">{element}</Box>
    </PassageCollector>,
    { columns: width },
  );
  if (!output && !passages.size) return [];
  return output.split('\n').flatMap((line, y) => {
    const spans = spansIn(line);
    const passage = passages.get(y);
    if (!passage) return { ...BLANK, spans };
    // What Ink drew to the left of a passage, such as a border, goes before each of its rows.
    const margin = [...spans, { text: ' '.repeat(Math.max(0, passage.x - widthOf(textIn(spans)))) }];
    return passage.rows.map((row) => ({ ...row, lead: [...margin, ...row.lead] }));
  });
}

/** A component as an item of a viewport. `text` is what a search looks through. */
export function componentItem(text: string, render: (open: boolean) => ReactElement): Item {
  return { text, draw: (width, open) => drawComponent(render(open), width) };
}

/** A place on the screen whose component is drawn again only when its props change. They must be plain data. */
export class Still {
  #type: unknown;
  #key = '';
  #lines: string[] = [];

  lines(element: ReactElement | undefined, width: number): string[] {
    if (!element) return [];
    const key = JSON.stringify([width, element.props]);
    if (key !== this.#key || element.type !== this.#type) this.#lines = drawComponent(element, width).map(paintedRow);
    this.#type = element.type;
    this.#key = key;
    return this.#lines;
  }
}
