import { bash, call } from '@tarn/testkit';
import { mb, newProject, type Suite, serve } from './measure.ts';
import { fileOfTree, tree } from './tools.ts';

const STEPS = 200;

/** The steps search, read, edit and run a command, in turn. */
function stepNumber(n: number) {
  const calls = [
    call('ripgrep', { pattern: `value${n % 20} `, path: `pkg${n % 40}` }),
    call('read_file', { path: fileOfTree(n) }),
    call('edit_file', { path: fileOfTree(n), old_str: 'value3 ', new_str: 'renamed ' }),
    bash(`seq ${n} ${n + 900}`),
  ];
  return { thinking: 'A few words on what to do next, and why.', ...calls[n % calls.length] };
}

function sharedPrefixLength(one: string, other: string): number {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}

export const tokens: Suite = async function* () {
  const project = newProject(tree(300));
  let previous = '';
  let sent = 0;
  let repeated = 0;
  const server = await serve(project, (n, body) => {
    const text = JSON.stringify(body);
    sent += text.length;
    repeated += sharedPrefixLength(previous, text);
    previous = text;
    return n < STEPS ? stepNumber(n) : 'ok';
  });
  await project.run(['-p', 'go', '--max-steps', '300']);
  server.close();
  project.remove();
  yield [
    `A ${STEPS}-step task: first request, all requests, share that repeats the last prefix`,
    `${((server.requests[0]?.bytes ?? 0) / 1000).toFixed(1)} KB`,
    mb(sent / 2 ** 20),
    `${((100 * repeated) / sent).toFixed(1)}%`,
  ];
};
