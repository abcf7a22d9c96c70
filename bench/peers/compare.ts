// Tarn beside other agents, in one run against the scripted model: npm run bench -- peers [AGENT...] [MEASURE...]
import { median } from '../measure.ts';
import { CONTENDERS } from './agents.ts';
import { endAll, install, installedVersion, isIsolated, runIsolated } from './isolation.ts';
import { installJob } from './job.ts';
import { MEASURES, type Measure } from './measures.ts';
import { nearService } from './network.ts';
import { downloadTree } from './real-tree.ts';
import { Trial } from './trial.ts';

const FAILED = 'failed';

/** For each figure's label, each agent's values, in the order of the agents' names. */
type Samples = Map<string, number[][]>;

/** The agents take turns within a round, since a machine's speed drifts. */
async function takeSamples({ take, rounds, startService = nearService }: Measure, names: string[]): Promise<Samples> {
  const samples: Samples = new Map();
  const service = await startService();
  const trials = names.map((name) => new Trial(name, service));
  for (let round = 0; round < rounds; round++) {
    for (const [column, trial] of trials.entries()) {
      const figures = await take(trial).catch((error) => console.error(`${trial.name}: ${error.message}`));
      await endAll();
      for (const [label, value] of Object.entries(figures ?? {})) {
        const columns: number[][] = samples.get(label) ?? names.map(() => []);
        columns[column]?.push(value);
        samples.set(label, columns);
      }
    }
  }
  for (const { project } of trials) project.remove();
  service.close();
  return samples;
}

/** Each agent's median, and then Tarn's as a share of the best other's. An agent that missed a round has failed. */
function cellsOf(columns: number[][], rounds: number): string[] {
  const medians = columns.map((values) => (values.length === rounds ? median(values) : undefined));
  const [tarn = Number.NaN, ...others] = medians;
  const ratio = tarn / Math.min(...others.filter((value) => value !== undefined));
  const cells = medians.map((value) => value?.toFixed(value < 20 ? 1 : 0) ?? FAILED);
  return [...cells, Number.isFinite(ratio) ? ratio.toFixed(2) : ''];
}

function printTable(names: string[], rows: string[][]): void {
  const head = ['', ...names.map((name) => `${name} ${installedVersion(name)}`), 'Tarn / best'];
  const alignments = head.map((_, column) => (column ? '--:' : '---'));
  for (const row of [head, alignments, ...rows]) console.log(`| ${row.join(' | ')} |`);
}

/** Prints the table, and gives the exit code: 1 if a figure is missing. */
export async function comparePeers(words: string[]): Promise<number> {
  const chosenMeasures = words.filter((word) => word in MEASURES);
  const chosenAgents = words.filter((word) => !(word in MEASURES));
  const names = [...new Set(['tarn', ...(chosenAgents.length ? chosenAgents : Object.keys(CONTENDERS))])];
  if (names.some((name) => !CONTENDERS[name]))
    throw new Error(`Choose from: ${Object.keys({ ...CONTENDERS, ...MEASURES }).join(', ')}.`);
  if (!isIsolated) {
    install(names);
    installJob();
    downloadTree();
    return runIsolated();
  }
  const rows: string[][] = [];
  for (const [key, measure] of Object.entries(MEASURES)) {
    if (chosenMeasures.length && !chosenMeasures.includes(key)) continue;
    const samples = await takeSamples(measure, names);
    for (const [label, columns] of samples) rows.push([label, ...cellsOf(columns, measure.rounds)]);
  }
  printTable(names, rows);
  return rows.flat().includes(FAILED) ? 1 : 0;
}
