// The few lines of a command's output that tell a person most.
import { FAILED_TEST, FAILURE, LIBRARY_FRAME, ROUTINE } from './signs.ts';

const FAILURE_LINE = new RegExp(FAILURE.source);
/** A test runner's count of passes or failures. */
const TALLY = /\b[1-9]\d* (passed|passing|failed|failing)\b|^[#ℹ] (pass|fail) [1-9]/;
/** What went wrong, where other signs of failure may only name the test. */
const MESSAGE = /(Error|Exception|\berror|\bfatal)\b[^:]{0,30}: \S|^E {2,}|panic/;
const HAS_WORDS = /[\p{L}\p{N}]/u;
/** The signs are sought in this much of a line. */
const LINE_CHARS = 400;
const TALLY_LINES = 2;

interface Line {
  index: number;
  text: string;
}

/** At most `most` lines, in their order: the tally of tests and the failures, or else the output's end. */
export function tellingLines(lines: string[], most: number, hasFailed: boolean): string[] {
  if (lines.length <= most) return lines;
  const all = lines.map((text, index) => ({ index, text: text.slice(0, LINE_CHARS) }));
  const worded = all.filter(({ text }) => HAS_WORDS.test(text) && !LIBRARY_FRAME.test(text));
  const news = worded.filter(({ text }) => !ROUTINE.test(text));
  const tallies = news.filter(({ text }) => TALLY.test(text)).slice(-TALLY_LINES);
  const seeksFailures = hasFailed || news.some(({ text }) => FAILED_TEST.test(text));
  const failures = seeksFailures ? news.filter(({ text }) => FAILURE_LINE.test(text)) : [];
  const afterFirstFailure = failures[0] ? news.slice(news.indexOf(failures[0])) : [];
  const firstMessage = failures.filter(({ text }) => MESSAGE.test(text)).slice(0, 1);
  const ranked: Line[] = [...tallies, ...firstMessage, ...failures, ...afterFirstFailure];
  const fallback = ranked.length ? [] : (news.length ? news : all).toReversed();

  const chosen = new Map<string, number>();
  for (const { index, text } of [...ranked, ...fallback]) {
    if (chosen.size < most && !chosen.has(text.trim())) chosen.set(text.trim(), index);
  }
  return [...chosen.values()].sort((a, b) => a - b).map((index) => lines[index] ?? '');
}
