import { type RunnerTask, type RunnerTestSuite, TestRunner } from 'vitest';
import { makeStandIns, removeStandIns, takeNotes } from './stand-ins.ts';

declare module 'vitest' {
  interface TaskMeta {
    /** The programs for want of which the test was skipped. */
    missing?: string[];
  }
}

function skip(task: RunnerTask, missing: string[]): void {
  task.mode = 'skip';
  task.result = { ...task.result, state: 'skip', errors: undefined };
  task.meta.missing = missing;
}

/** A test that tries to run a missing program and then fails counts as skipped. No test has to say what it needs. */
export default class SkippingRunner extends TestRunner {
  constructor(...args: ConstructorParameters<typeof TestRunner>) {
    super(...args);
    makeStandIns();
  }

  override onAfterRunTask(test: Parameters<TestRunner['onAfterRunTask']>[0]): void {
    const missing = takeNotes();
    if (missing.length && test.result?.state === 'fail') skip(test, missing);
    super.onAfterRunTask(test);
  }

  /** A suite has errors of its own if its `beforeAll` failed, and none of its tests has run then. */
  override onAfterRunSuite(suite: RunnerTestSuite): Promise<void> {
    const missing = takeNotes();
    if (missing.length && suite.result?.errors?.length) skip(suite, missing);
    return super.onAfterRunSuite(suite);
  }

  override onAfterRunFiles(): void {
    removeStandIns();
    super.onAfterRunFiles();
  }
}
