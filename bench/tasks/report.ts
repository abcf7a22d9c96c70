// The results as a Markdown table, with a column for each agent.
import type { Task } from '../../tasks/task-set.ts';
import type { Trial } from './trial.ts';

interface Column {
  title: string;
  /** In the order of the tasks. */
  trials: Trial[];
}

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);
const passes = (trials: Trial[]) => trials.filter((trial) => trial.passed).length;
const stepsOf = (trials: Trial[]) => trials.flatMap((trial) => trial.steps);
const inputTokens = (trials: Trial[]) => sum(stepsOf(trials).map((step) => step.inputTokens));
const outputTokens = (trials: Trial[]) => sum(stepsOf(trials).map((step) => step.outputTokens));

function tokensPerPass(trials: Trial[]): number | string {
  if (passes(trials) === 0) return 'no pass';
  return Math.round((inputTokens(trials) + outputTokens(trials)) / passes(trials));
}

const TOTALS: Record<string, (trials: Trial[]) => number | string> = {
  'Tasks passed': (trials) => `${passes(trials)} of ${trials.length}`,
  Steps: (trials) => stepsOf(trials).length,
  'Input tokens': inputTokens,
  'Output tokens': outputTokens,
  'Tokens per pass': tokensPerPass,
};

function printRow(label: string, cells: (number | string)[]): void {
  console.log(`| ${[label, ...cells.map((cell) => cell.toLocaleString('en'))].join(' | ')} |`);
}

export function printReport(tasks: Task[], columns: Column[]): void {
  const printForEach = (label: string, cell: (column: Column) => number | string) => printRow(label, columns.map(cell));
  printForEach('', ({ title }) => title);
  printForEach('---', () => '--:');
  for (const [index, task] of tasks.entries())
    printForEach(task.id, ({ trials }) => (trials[index]?.passed ? 'pass' : '-'));
  for (const [label, total] of Object.entries(TOTALS)) printForEach(label, ({ trials }) => total(trials));
}
