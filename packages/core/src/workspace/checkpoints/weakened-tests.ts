// Tells from a test's text whether it may now check less. This only orders patches that pass the earlier tests too, and
// says which files to name, so a wrong guess here cannot make a failing patch win.
import { describeChange } from '../edit/diff.ts';

/** A patch that adds a test often rewrites such a line, and weakens nothing by that. */
const IMPORT_OR_BLANK = /^-\s*((import|from|use|using|#include)\b|.*\brequire\(|$)/;
/** These bear on other tests, wherever they stand. */
const WIDE_SWITCHES = [
  /\b(it|test|describe|suite)\.only\b|\bdescribe\.skip\b|^\s*(fit|fdescribe|xdescribe)\(/,
  /\b(pytestmark|collect_ignore|__test__|def pytest_(collection|ignore|runtest|pyfunc|sessionfinish)|TestMain)/,
  /^\/\/go:build\b|#!\[cfg\b|^\s*if\s*\(?false\b/i,
];
/** These bear on the test that follows them. */
const SKIP_MARKER =
  /^\s*(@([\w.]+\.)?(skip|xfail|expectedFailure|Disabled|Ignore)|#\[(ignore|should_panic|cfg\((?!test)))/;
/** These end the test that they stand in. */
const WAY_OUT =
  /\b(return|_?exit|importorskip|skipTest|markTestSkipped)\b|\b(t|this|ctx|pytest)\.(skip|xfail)|^\s*skip\b/i;
const FUNCTION_START = /\b(def|fn|func|fun|function|void|do)\b|=>|\(\)\s*\{/;
const COMMENT = /^\s*(\/\/ |# )/;

/** Each stretch of lines that a diff adds, without its comments. */
function addedStretches(diff: string): string[][] {
  const stretches = diff.match(/(?:^\+.*\r?\n?)+/gm) ?? [];
  const linesOf = (stretch: string) => stretch.split('\n').map((line) => line.slice(1));
  return stretches.map((stretch) => linesOf(stretch).filter((line) => !COMMENT.test(line)));
}

function leavesCommentOpen(lines: string[]): boolean {
  const start = lines.findLastIndex((line) => line.trimStart().startsWith('/*'));
  return start >= 0 && !lines.slice(start).some((line) => line.includes('*/'));
}

/** A marker or a `return` that belongs to a new function takes nothing from an earlier test. */
function switchesOff(lines: string[]): boolean {
  const startsFunction = (line: string) => FUNCTION_START.test(line) && !SKIP_MARKER.test(line);
  const firstFunction = lines.findIndex(startsFunction);
  const beforeFunctions = firstFunction < 0 ? lines : lines.slice(0, firstFunction);
  const afterFunctions = lines.slice(lines.findLastIndex(startsFunction) + 1);
  return (
    beforeFunctions.some((line) => WAY_OUT.test(line) && !SKIP_MARKER.test(line)) ||
    afterFunctions.some((line) => SKIP_MARKER.test(line)) ||
    lines.some((line) => WIDE_SWITCHES.some((pattern) => pattern.test(line))) ||
    leavesCommentOpen(lines)
  );
}

/** Whether the tests have lost a line, or gained one that can skip them or end them early. */
export function weakensTests(path: string, old: string, next: string): boolean {
  const isBinary = old.includes('\0');
  if (isBinary) return true;
  const { diff } = describeChange(path, old, next, true);
  const losesLine = diff.split('\n').some((line) => line.startsWith('-') && !IMPORT_OR_BLANK.test(line));
  return losesLine || addedStretches(diff).some(switchesOff);
}
