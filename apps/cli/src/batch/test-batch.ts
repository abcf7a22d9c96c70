// What the tests of batches share.

import { bash, call, jsonLines, type Project, type Script, setup } from '@tarn/testkit/vitest';

export const BATCH = ['batch', 'tasks.jsonl', '--out', 'out'];

/** A model that runs its task's prompt as a command, with its own name in place of MODEL. It then ends its turn. */
export const obedient: Script = (_, { messages, model }) => {
  const command = messages[0].content[0].text.replace('MODEL', model);
  return [bash(command), bash('ls')][(messages.length - 1) / 2] ?? call('task_done');
};

/** By default, one that the obedient model passes. */
export const task = (id: string, more?: object) => ({
  id,
  prompt: 'echo 2 > f',
  repo: 'repo',
  verify: 'grep 2 f',
  ...more,
});

export const lines = (tasks: object[]): string => tasks.map((each) => JSON.stringify(each)).join('\n');

export function rows(project: Project, folder = 'out') {
  const all = jsonLines(project.read(`${folder}/results.jsonl`));
  return all.sort((a, b) => a.id.localeCompare(b.id) || a.repeat - b.repeat);
}

export const predictions = (project: Project, name = 'predictions.json') => JSON.parse(project.read(`out/${name}`));

/** The tasks file, and a repository with two commits, of which the first has the tag `old`. */
export async function prepare(tasks: object[], script = obedient, files = {}) {
  const parts = await setup(script, { files: { 'repo/f': '1\n', 'tasks.jsonl': lines(tasks), ...files } });
  parts.project.sh('cd repo; git init -q; git add -A; git commit -qm one; git tag old');
  parts.project.sh('cd repo; echo later > g; git add g; git commit -qm answer');
  return parts;
}
