import { type MouseEvent, useMemo } from 'react';
import { sum } from '../figures.ts';
import type { Box, Plot } from './plots.ts';

const SIZE = 1000;
/** No screen can tell more boxes apart. */
const MOST_BOXES = 2000;
const MOVES: Record<string, number> = { ArrowRight: 1, ArrowLeft: -1, PageUp: 10, PageDown: -10, Home: -1e9, End: 1e9 };

interface Props {
  plot: Plot;
  /** The index of the step that is pointed at. */
  cursor: number;
  point(index: number): void;
  open(index: number): void;
}

/** Joins neighbours into one box, of their whole width and their mean height. */
function thinned(boxes: Box[]): Box[] {
  const size = Math.ceil(boxes.length / MOST_BOXES);
  if (size <= 1) return boxes;
  return Array.from({ length: Math.ceil(boxes.length / size) }, (_, index) => {
    const group = boxes.slice(index * size, (index + 1) * size);
    const left = group[0]?.left ?? 0;
    return {
      left,
      right: left + sum(group, (box) => box.right - box.left),
      bottom: sum(group, (box) => box.bottom) / group.length,
      top: sum(group, (box) => box.top) / group.length,
    };
  });
}

/** A series is one path, however many steps it has. */
export function Chart({ plot, cursor, point, open }: Props) {
  const { title, series, ends, side, foot } = plot;
  const width = ends.at(-1) || 1;
  const paths = useMemo(() => {
    const x = (value: number) => ((SIZE * value) / width).toFixed(2);
    const y = (value: number) => (SIZE * (1 - value / (plot.height || 1))).toFixed(0);
    const outline = ({ left, right, bottom, top }: Box) =>
      `M${x(left)} ${y(bottom)}V${y(top)}H${x(right)}V${y(bottom)}z`;
    return plot.series.map(({ name, colour, boxes }) => (
      <path key={name} className={colour} d={thinned(boxes).map(outline).join('')} />
    ));
  }, [plot, width]);

  function indexAt({ clientX, currentTarget }: MouseEvent): number {
    const box = currentTarget.getBoundingClientRect();
    return ends.findLastIndex((_, i) => i === 0 || (ends[i - 1] ?? 0) <= (width * (clientX - box.left)) / box.width);
  }
  const from = ends[cursor - 1] ?? 0;
  const to = ends[cursor] ?? 0;
  const reading = `Step ${cursor + 1}: ${plot.read(cursor)}`;
  return (
    <figure className={title === 'Timeline' ? 'chart lanes' : 'chart'}>
      <figcaption>
        <h2>{title}</h2>
        {series.length > 1 &&
          series.map(({ name, colour }) => (
            <span key={name} className={`key ${colour}`}>
              {name}
            </span>
          ))}
        <span className="outcome">{reading}</span>
      </figcaption>
      <div className="side">
        <span>{side[0]}</span>
        <span>{side[1]}</span>
      </div>
      <div
        className="area"
        role="slider"
        tabIndex={0}
        aria-label={title}
        aria-valuemin={1}
        aria-valuemax={ends.length}
        aria-valuenow={cursor + 1}
        aria-valuetext={reading}
        onPointerMove={(event) => point(indexAt(event))}
        onClick={(event) => open(indexAt(event))}
        onKeyDown={(event) => {
          const move = MOVES[event.key];
          if (event.key === 'Enter') open(cursor);
          if (!move) return;
          event.preventDefault();
          point(Math.max(0, Math.min(ends.length - 1, cursor + move)));
        }}
      >
        <svg viewBox={`0 0 ${SIZE} ${SIZE}`} preserveAspectRatio="none" aria-hidden="true">
          {paths}
        </svg>
        <div
          className="cursor"
          style={{ left: `${(100 * from) / width}%`, width: `${(100 * (to - from)) / width}%` }}
        />
      </div>
      <div className="foot">
        <span>{foot[0]}</span>
        <span>{foot[1]}</span>
      </div>
    </figure>
  );
}
