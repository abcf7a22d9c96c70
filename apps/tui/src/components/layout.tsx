import { Box, type BoxProps, type DOMElement, measureElement, renderToString } from 'ink';
import { type ReactNode, useLayoutEffect, useRef } from 'react';

/** The columns between two regions that stand side by side. The painter draws a line in them. */
export const GUTTER = 3;
/** From this width a list stands beside its page, and below it above. */
const LIST_BESIDE_FROM = 100;

export type RegionName = 'heading' | 'list' | 'title' | 'body' | 'panel' | 'status';

export interface Area {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Shape {
  width: number;
  height: number;
  headingRows: number;
  /** How many entries the page's list has, if it has one. */
  listRows: number;
  hasPanel: boolean;
  dockRows: number;
}

interface LayoutProps extends Shape {
  /** Gives what stands in a region. */
  fill(name: RegionName): ReactNode;
}

/** The screen above the dock. */
export function Layout({ width, height, headingRows, listRows, hasPanel, dockRows, fill }: LayoutProps) {
  const region = (name: RegionName, size: BoxProps) => (
    <Box flexShrink={0} {...size}>
      {fill(name)}
    </Box>
  );
  const isListBeside = width >= LIST_BESIDE_FROM;
  const listSize = isListBeside
    ? { width: Math.min(44, Math.round(width * 0.27)), marginRight: GUTTER }
    : { height: Math.min(listRows, Math.floor((height - dockRows - headingRows) / 4)) };
  const panelSize = { width: Math.min(50, Math.round(width * 0.3) - 2), marginLeft: GUTTER };
  const rest = { flexGrow: 1, flexShrink: 1, flexBasis: 0 };
  return (
    <Box flexDirection="column" width={width} height={height - dockRows}>
      {region('heading', { height: Math.max(0, Math.min(headingRows, height - dockRows - 2)) })}
      <Box {...rest} flexDirection={listRows && !isListBeside ? 'column' : 'row'}>
        {listRows > 0 && region('list', listSize)}
        <Box {...rest} flexDirection="column">
          {listRows > 0 && region('title', { height: 1 })}
          {region('body', rest)}
        </Box>
        {hasPanel && region('panel', panelSize)}
      </Box>
      {region('status', { height: 1 })}
    </Box>
  );
}

function Probe({ onMeasure }: { onMeasure(area: Area): void }) {
  const box = useRef<DOMElement>(null);
  useLayoutEffect(() => {
    onMeasure(measureElement(box.current as DOMElement));
  });
  return <Box ref={box} flexGrow={1} />;
}

export type Areas = Partial<Record<RegionName, Area>> & { body: Area };

/** Where the layout puts each region. It hangs out of a box with no height, so that Ink has no cells to draw. */
export function measureLayout(shape: Shape): Areas {
  const areas: Areas = { body: { x: 0, y: 0, width: 0, height: 0 } };
  const probe = (name: RegionName) => <Probe onMeasure={(area) => Object.assign(areas, { [name]: area })} />;
  renderToString(
    <Box height={0}>
      <Layout {...shape} fill={probe} />
    </Box>,
    { columns: shape.width },
  );
  return areas;
}
