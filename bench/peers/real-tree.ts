// A real tree of about 10,000 files: the package @elastic/eui, which has 9,457 files in some 1,100 folders.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { Project } from '@tarn/testkit';
import { FOLDER } from './isolation.ts';

const VERSION = '106.7.0';
const ARCHIVE = `${FOLDER}/elastic-eui-${VERSION}.tgz`;

/** The file that the steps write to. */
export const SOURCE = 'es/components/button/button.js';

/** It needs the network, so it comes before the isolation. */
export function downloadTree(): void {
  if (existsSync(ARCHIVE)) return;
  execFileSync('npm', ['pack', '--silent', '--pack-destination', FOLDER, `@elastic/eui@${VERSION}`]);
}

/** Leaves the project as a fresh clone would be. */
export function placeTree(project: Project): void {
  if (existsSync(project.path(SOURCE))) project.sh('git checkout -q .');
  else
    project.sh(
      `tar -xzf '${ARCHIVE}' --no-same-owner --strip-components=1; git add -A; git -c gc.auto=0 commit -qm eui; git gc -q`,
    );
}
