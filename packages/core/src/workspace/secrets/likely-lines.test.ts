import { scratchProject } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';
import { redactor } from '../../base/redact.ts';
import { Workspace } from '../workspace.ts';
import { likelyLines } from './likely-lines.ts';
import { textsAmong } from './untracked-texts.ts';

test('the lines are found even if ripgrep cannot be started', async () => {
  const project = scratchProject({ 'dump.txt': `${'row\n'.repeat(100_000)}password = Zk83hQp1\n`, 'gone/a': '' });
  const workspace = new Workspace({ root: project.path('gone'), home: project.home, redact: redactor([]) });
  // No program starts in a folder that does not exist.
  project.sh('rm -r gone');
  const dump = project.path('dump.txt');
  const lines = await likelyLines(workspace, textsAmong([dump]), new AbortController().signal);
  expect(lines.get(dump)).toEqual(['password = Zk83hQp1']);
});
