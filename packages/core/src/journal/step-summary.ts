// Lakeview's first words for a step, which need no model.
import { TEST_PATH } from '../base/test-paths.ts';
import { oneLine } from '../base/wording.ts';
import type { EventOf, StepSummary } from '../protocol/index.ts';
import type { Tag } from '../protocol/names.ts';

/** One call of a step. */
export type Action = Pick<EventOf<'tool_call'>, 'name' | 'subject' | 'kind' | 'activity'>;

interface Label {
  tag: Tag;
  task: string;
}

const INSTALLS = /\b(npm|pnpm|yarn|bun|pip3?|uv|poetry|cargo|apt|apt-get|brew|gem|go) +(i|install|add|ci|sync|get)\b/;
const LOOKS =
  /^(cd [^&;]+(&&|;) *)?(cat|ls|find|grep|rg|head|tail|wc|tree|pwd|which|sed -n|git (log|show|diff|status|blame|grep))\b/;
const CHECKS = /test|spec|check|lint|repro|build|\b(tsc|make|tox|jest|mocha|mypy|ruff|node|python3?|cargo|go|mvn)\b/;

const NOT_PROSE = /^ *```[\s\S]*?(^ *```|$(?![\s\S]))|^ *(\|.*|[-=_*]{3,})$/gm;
const MARKDOWN_MARKS = /^(?:#+|[-*>]) |\*\*|`|\[(.*?)\]\(\S*\)/gm;

function labelCommand(command: string, codeChanged: boolean): Label {
  if (INSTALLS.test(command)) return { tag: 'OUTLIER', task: 'Installing dependencies' };
  if (LOOKS.test(command)) return { tag: 'EXAMINE_CODE', task: 'Looking around' };
  if (!CHECKS.test(command)) return { tag: 'OUTLIER', task: 'Running a command' };
  if (codeChanged) return { tag: 'VERIFY_FIX', task: 'Checking the change' };
  return { tag: 'VERIFY_TEST', task: 'Checking the current behaviour' };
}

function labelAction({ name, kind, subject }: Action, codeChanged: boolean): Label {
  switch (kind) {
    case 'read':
      return { tag: 'EXAMINE_CODE', task: 'Reading the code' };
    case 'search':
      return { tag: 'EXAMINE_CODE', task: 'Searching the code' };
    case 'delegate':
      return { tag: 'EXAMINE_CODE', task: 'Handing a job to a subagent' };
    case 'edit':
      if (TEST_PATH.test(subject)) return { tag: 'WRITE_TEST', task: 'Writing a test' };
      return { tag: 'WRITE_FIX', task: 'Changing the code' };
    case 'run':
      return labelCommand(subject, codeChanged);
    case 'think':
      return { tag: 'THINK', task: 'Thinking it through' };
    case 'report':
      return { tag: 'REPORT', task: 'Finishing the task' };
    case 'fetch':
    case 'other':
      return { tag: 'OUTLIER', task: `Using ${name}` };
  }
}

/** The prose at the start of some Markdown, without its tables, its code and its marks. */
export function gistOf(markdown: string): string {
  const prose = markdown.slice(0, 4000).replace(NOT_PROSE, '');
  return oneLine(prose.trimStart().slice(0, 640).replace(MARKDOWN_MARKS, '$1'), 160);
}

function summarizeText(text: string): StepSummary {
  if (!text.trim()) return { tags: ['THINK'], task: 'Thinking it through', details: '' };
  return { tags: ['REPORT'], task: 'Reporting back', details: gistOf(text) };
}

/** A step's summary from its calls alone. `codeChanged` says whether the turn has changed the code before it. */
export function deriveSummary(text: string, actions: Action[], codeChanged: boolean): StepSummary {
  if (!actions.length) return summarizeText(text);
  const tags = new Set<Tag>();
  const tasks = new Set<string>();
  for (const action of actions) {
    const { tag, task } = labelAction(action, codeChanged || tags.has('WRITE_FIX'));
    tags.add(tag);
    tasks.add(action.activity ?? task);
  }
  const [first = '', second] = tasks;
  const subjects = actions.map(({ subject }) => subject).filter(Boolean);
  return {
    tags: [...tags],
    task: second ? `${first}, ${second.toLowerCase()}` : first,
    details: oneLine(subjects.join(', ') || text, 160),
  };
}
