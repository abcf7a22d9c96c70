import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { skippedTestsReporter } from './packages/testkit/src/programs/reporter.ts';
import projects from './vitest.workspace.ts';

const runner = fileURLToPath(new URL('packages/testkit/src/programs/runner.ts', import.meta.url));

export default defineConfig({
  test: {
    // Vitest 4 no longer looks for the workspace file by itself.
    projects: projects.map((project) => ({ ...project, test: { ...project.test, runner } })),
    // Many tests wait on a timer or a terminal, so this is more than a small machine has cores.
    maxWorkers: 4,
    globalSetup: 'packages/testkit/src/programs/global-setup.ts',
    reporters: ['default', skippedTestsReporter],
  },
});
