import { scratchProject } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';
import { redactor } from '../base/redact.ts';
import { Workspace } from '../workspace/workspace.ts';
import { CommandLine } from './command-line.ts';
import { reachOf } from './reach.ts';

function reach(command: string) {
  const project = scratchProject({ 'src/a.ts': '', 'src/b.ts': '' });
  const workspace = new Workspace({ root: project.cwd, home: project.home, redact: redactor([]) });
  const line = new CommandLine(command, { cwd: project.cwd, defines: () => false }, workspace);
  return reachOf(line)?.map((path) => workspace.display(path));
}

test.each([
  ['echo "$RANDOM $(date +%s)" >> src/a.ts', ['src/a.ts']],
  ["cat > src/a.ts <<'END'\nexport {};\nEND", ['src/a.ts']],
  ['mkdir -p out && printf "%s\\n" 1 | tee out/new src/b.ts', ['src/b.ts']],
  ['cd src && sed -i s/a/b/ a.ts && git diff', ['src/a.ts']],
  ['mv src/*.ts docs', ['src']],
  ['touch src/a.ts', []],
])('`%s` can change only what it names', (command, paths) => {
  expect(reach(command)).toEqual(paths);
});

test.each(['npm test', 'git stash', 'patch -p1 < fix.diff', 'find . -delete', 'rm "$file"', 'echo $(./clean) > log'])(
  '`%s` could change any file',
  (command) => {
    expect(reach(command)).toBeUndefined();
  },
);
