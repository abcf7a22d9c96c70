import { longSession, ms, newProject, type Suite, timeCommand } from './measure.ts';

const EXPORTS = ['trae', 'atif', 'markdown'].map((format) => ['export', '--format', format, '-o', '../out']);

export const records: Suite = async function* () {
  for (const steps of [1000, 5000, 10_000]) {
    const project = newProject();
    await longSession(project, steps);
    const figures: string[] = [];
    for (const args of [...EXPORTS, ['replay']]) figures.push(ms(await timeCommand(project, args)));
    project.remove();
    yield [`${steps} steps: export as Trae, ATIF and Markdown; replay`, ...figures];
  }
};
