import { TEST_PATH } from '../base/test-paths.ts';
import { oneLine } from '../base/wording.ts';
import type { EventOf, StepSummary } from '../protocol/index.ts';
import type { Tag } from '../protocol/names.ts';

export type Action = Pick<EventOf<'tool_call'>, 'name' | 'subject'>;

const INSTALLS = /\b(npm|pnpm|yarn|bun|pip3?|uv|poetry|cargo|apt|apt-get|brew|gem|go) +(i|install|add|ci|sync|get)\b/;
const LOOKS =
  /^(cd [^&;]+(&&|;) *)?(cat|ls|find|grep|rg|head|tail|wc|tree|pwd|which|sed -n|git (log|show|diff|status|blame|grep))\b/;
const CHECKS = /test|spec|check|lint|repro|build|\b(tsc|make|tox|jest|mocha|mypy|ruff|node|python3?|cargo|go|mvn)\b/;

function classify({ name, subject }: Action, fixed: boolean): [Tag, string] {
  if (name === 'sequential_thinking') return ['THINK', 'Thinking it through'];
  if (name === 'todo') return ['THINK', 'Updating the plan'];
  if (name === 'agent') return ['EXAMINE_CODE', 'Handing a job to a subagent'];
  if (name === 'task_done') return ['REPORT', 'Finishing the task'];
  if (name === 'ripgrep') return ['EXAMINE_CODE', 'Searching the code'];
  if (name === 'list_files') return ['EXAMINE_CODE', 'Listing files'];
  if (name === 'read_file' || (name.includes('edit') && subject.startsWith('view ')))
    return ['EXAMINE_CODE', 'Reading the code'];
  if (/edit|write_file/.test(name))
    return TEST_PATH.test(subject) ? ['WRITE_TEST', 'Writing a test'] : ['WRITE_FIX', 'Changing the code'];
  if (name !== 'bash') return ['OUTLIER', `Using ${name}`];
  if (INSTALLS.test(subject)) return ['OUTLIER', 'Installing dependencies'];
  if (LOOKS.test(subject)) return ['EXAMINE_CODE', 'Looking around'];
  if (!CHECKS.test(subject)) return ['OUTLIER', 'Running a command'];
  return fixed ? ['VERIFY_FIX', 'Checking the change'] : ['VERIFY_TEST', 'Checking the current behaviour'];
}

/** A step's summary from its calls alone. `fixed` says whether the turn has changed the code before it. */
export function deriveSummary(text: string, actions: Action[], fixed: boolean): StepSummary {
  if (!actions.length) {
    return text.trim()
      ? {
          tags: ['REPORT'],
          task: 'Reporting back',
          details: oneLine(text.slice(0, 640).replace(/^#+ |\*\*|`|\[(.*?)\]\(\S*\)/gm, '$1'), 160),
        }
      : { tags: ['THINK'], task: 'Thinking it through', details: '' };
  }
  const kinds: [Tag, string][] = [];
  for (const action of actions) kinds.push(classify(action, fixed || kinds.some(([tag]) => tag === 'WRITE_FIX')));
  const [first, second] = new Set(kinds.map(([, task]) => task));
  return {
    tags: [...new Set(kinds.map(([tag]) => tag))],
    task: second ? `${first}, ${second.toLowerCase()}` : (first ?? ''),
    details: oneLine(actions.flatMap(({ subject }) => subject || []).join(', ') || text, 160),
  };
}
