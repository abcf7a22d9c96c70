import { type DiffLine, DiffText, SIGNS } from '@tarn/core/diffs';
import type { Token } from '@tarn/core/syntax';
import { count, type FileChange, spelledOut } from '@tarn/core/views';
import { missingLines } from '@tarn/server/scopes';
import { memo, type ReactNode, useContext, useMemo, useState } from 'react';
import { useTokensOf } from './highlighter.ts';
import { type Piece, piecesOf } from './pieces.ts';
import { Marked, Sought } from './text.tsx';

const FIRST_LINES = 200;
/** A click shows this many more. */
const MORE_LINES = 10_000;
/** The browser lays out a block of lines only when it comes into view. */
const BLOCK_LINES = 200;

type FileFacts = Omit<FileChange, 'diff'>;

export function FileLine({
  path,
  from,
  status = 'modified',
  added,
  removed,
  children,
}: FileFacts & { children?: ReactNode }) {
  return (
    <div className="file">
      <span className="path">
        <Marked text={spelledOut(from ? `${from} → ${path}` : path)} />
      </span>
      {status !== 'modified' && <span className={`fate ${status}-file`}>{status === 'added' ? 'new' : status}</span>}
      {added + removed > 0 && (
        <span className="counts">
          <span className="plus">+{added}</span> <span className="minus">−{removed}</span>
        </span>
      )}
      {children}
    </div>
  );
}

function PieceView({ text, role, isChanged }: Piece) {
  const classes = [role && `syntax-${role}`, isChanged && 'word'].filter(Boolean).join(' ');
  return classes ? <span className={classes}>{text}</span> : text;
}

/** A line with a search hit has no other colours, since the hit may span its tokens. */
function Code({ diff, index }: { diff: DiffText<Token>; index: number }) {
  const text = diff.shownText(index);
  if (useContext(Sought)?.test(text)) return <Marked text={text} />;
  const pieces = piecesOf(diff.syntaxOf(index) ?? [{ text }], diff.changedWords(index));
  return pieces.map((piece) => <PieceView key={piece.start} {...piece} />);
}

function Line({ diff, index }: { diff: DiffText<Token>; index: number }) {
  const { kind, number } = diff.lines[index] as DiffLine;
  return (
    <div className={`line ${kind}`} data-number={number}>
      <span className="code">
        <span className="sign">{SIGNS[kind]}</span>
        <Code diff={diff} index={index} />
      </span>
    </div>
  );
}

const Block = memo(({ diff, from, to }: { diff: DiffText<Token>; from: number; to: number }) => (
  <div className={from ? 'later' : undefined}>
    {Array.from({ length: to - from }, (_, offset) => from + offset).map((index) => (
      <Line key={index} diff={diff} index={index} />
    ))}
  </div>
));

function Lines({ path, text }: { path: string; text: string }) {
  const tokensOf = useTokensOf(text !== '');
  const diff = useMemo(() => new DiffText(path, text, tokensOf), [path, text, tokensOf]);
  const [asked, setAsked] = useState(FIRST_LINES);
  const sought = useContext(Sought);
  const { lines } = diff;
  const lastHit = sought ? lines.findLastIndex((line) => sought.test(line.text)) : -1;
  const shown = Math.min(lines.length, Math.max(asked, lastHit + 1));
  const hidden = lines.length - shown;
  const starts = Array.from({ length: Math.ceil(shown / BLOCK_LINES) }, (_, block) => block * BLOCK_LINES);
  return (
    <>
      {starts.map((from) => (
        <Block key={from} diff={diff} from={from} to={Math.min(shown, from + BLOCK_LINES)} />
      ))}
      {hidden > 0 && (
        <button type="button" className="more" onClick={() => setAsked(shown + MORE_LINES)}>
          {hidden > MORE_LINES ? `Show ${MORE_LINES} of ${hidden} more lines` : `Show all ${lines.length} lines`}
        </button>
      )}
    </>
  );
}

/** What the lines do not say. */
function remarksOn(change: FileChange, isLoading: boolean): string[] {
  const { mode, mixed, secret, binary, diff, status } = change;
  const remarks = mode ? [`The mode changed from ${mode.before} to ${mode.after}.`] : [];
  if (mixed) remarks.push("It includes edits that someone else made between the agent's.");
  if (secret) return [...remarks, 'It may hold secrets, so its lines are not shown.'];
  if (binary) return [...remarks, 'It is no text, or too large to compare.'];
  if (isLoading) return [...remarks, 'Loading its lines…'];
  const missing = missingLines(change);
  if (missing > 0) return [...remarks, `${count(missing, 'changed line')} ${missing > 1 ? 'are' : 'is'} not here.`];
  return !diff && status === 'renamed' ? [...remarks, 'Its content is the same.'] : remarks;
}

interface DiffProps {
  change: FileChange;
  /** Whether the lines that it lacks are on their way. */
  isLoading?: boolean;
  /** Stands at the end of the heading. */
  action?: ReactNode;
}

export function Diff({ change, isLoading = false, action }: DiffProps) {
  const remarks = useMemo(() => remarksOn(change, isLoading), [change, isLoading]);
  return (
    <div className="diff">
      <FileLine {...change}>{action}</FileLine>
      <Lines path={change.path} text={change.diff} />
      {remarks.length > 0 && <p className="quiet">{remarks.join(' ')}</p>}
    </div>
  );
}
