const project = (name: string, root: string) => ({
  ssr: { resolve: { conditions: ['tarn-source', 'node'] } },
  test: { name, root, testTimeout: 30_000 },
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
