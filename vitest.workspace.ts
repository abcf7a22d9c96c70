const project = (name: string, root: string) => ({
  ssr: { resolve: { conditions: ['tarn-source', 'node'] } },
  // NO_COLOR is for the report. The components under test keep their colours.
  test: { name, root, testTimeout: 30_000, hookTimeout: 60_000, env: { NO_COLOR: '' } },
});

export default [
  project('core', 'packages/core'),
  project('testkit', 'packages/testkit'),
  project('cli', 'apps/cli'),
  project('tui', 'apps/tui'),
  project('server', 'apps/server'),
  project('acp', 'apps/acp'),
  // The tasks' own projects have test files too, which fail by design.
  { test: { name: 'tasks', root: 'tasks', include: ['*.test.ts'] } },
];
