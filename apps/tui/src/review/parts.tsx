// The components of the review screen.
import type { FileChange } from '@tarn/core';
import { Box } from 'ink';
import { Barred, ChangeCounts, Line, Paragraph, Words } from '../components/basics.tsx';
import { shortPath } from '../text/measure.ts';
import { BOLD, CYAN, DIM, GREEN, INVERSE, MAGENTA, mix, RED, STRUCK, YELLOW } from '../text/style.ts';

const STATUS_MARKS = {
  added: { letter: 'A', style: GREEN },
  modified: { letter: 'M', style: YELLOW },
  deleted: { letter: 'D', style: RED },
  renamed: { letter: 'R', style: MAGENTA },
};
/** Room for what stands before and after a path in the list. */
const BESIDE_PATH = 15;

export type FileFacts = Omit<FileChange, 'diff'>;

/** What the page has to say of a file, beyond its change. */
export interface Marks {
  comments?: number;
  isLeftOut?: boolean;
}

interface FileRowProps extends Marks {
  file: FileFacts;
  chosen: boolean;
  width: number;
}

export function FileRow({ file, chosen, width, comments, isLeftOut }: FileRowProps) {
  const { letter, style } = STATUS_MARKS[file.status ?? 'modified'];
  const counts = file.added + file.removed > 0 && <ChangeCounts {...file} />;
  const right = (
    <>
      {comments ? <Words style={YELLOW}>*{comments} </Words> : null}
      {isLeftOut ? <Words style={YELLOW}>left out</Words> : counts}
    </>
  );
  return (
    <Line right={right}>
      <Words style={mix(BOLD, CYAN)}>{chosen ? '›' : ' '}</Words> <Words style={style}>{letter}</Words>{' '}
      <Words style={mix(chosen ? mix(BOLD, CYAN) : '', isLeftOut ? STRUCK : '')}>
        {shortPath(file.path, width - BESIDE_PATH)}
      </Words>
    </Line>
  );
}

export function FileTitle({ file, place }: { file: FileFacts; place: string }) {
  const { path, from, mode, added, removed } = file;
  const facts = [from && `was ${from}`, mode && `mode ${mode.before} → ${mode.after}`].filter(Boolean);
  return (
    <Line right={<Words style={DIM}>{place}</Words>}>
      <Words style={DIM}>── </Words>
      <Words style={BOLD}>{path}</Words> {added + removed > 0 && <ChangeCounts {...file} />}{' '}
      <Words style={DIM}>{facts.join(', ')}</Words>
    </Line>
  );
}

export function CommentBox({ text }: { text: string }) {
  return (
    <Box paddingLeft={4} flexDirection="column">
      <Barred>
        <Paragraph text={text} style={mix(BOLD, YELLOW)} />
      </Barred>
    </Box>
  );
}

interface ReviewHeadingProps {
  scopes: string[];
  chosen: string;
  summary: string;
}

export function ReviewHeading({ scopes, chosen, summary }: ReviewHeadingProps) {
  return (
    <Line right={<Words style={DIM}>{summary}</Words>}>
      <Words style={BOLD}>Changes </Words>
      {scopes.map((scope) => (
        <Words key={scope} style={scope === chosen ? mix(CYAN, INVERSE) : DIM}>
          {` ${scope} `}
        </Words>
      ))}
    </Line>
  );
}

export function PreviewHeading({ title, text, warns }: { title: string; text: string; warns: boolean }) {
  return (
    <>
      <Line>
        <Words style={BOLD}>{title}</Words>
      </Line>
      {text && <Paragraph text={text} style={warns ? YELLOW : DIM} />}
    </>
  );
}
