import type { Reporter, TestCase, TestModule, TestSuite } from 'vitest/node';
import { PROGRAMS, remedies, works } from './list.ts';

function missingFor(task: TestCase | TestSuite | TestModule): string[] {
  return task.meta().missing ?? (task.type === 'module' ? [] : missingFor(task.parent));
}

/** Ends the run by naming the tests that were skipped for want of a program, and how to get it. */
export const skippedTestsReporter: Reporter = {
  onTestRunEnd(modules) {
    const tests = modules.flatMap((module) => [...module.children.allTests()]);
    const skipped = tests.filter((test) => missingFor(test).length);
    if (!skipped.length) return;

    console.log('These tests were skipped, since a program that they need is missing:');
    for (const test of skipped) {
      console.log(
        `  ${test.project.name} ${test.module.relativeModuleId} > ${test.fullName} (${missingFor(test).join(', ')})`,
      );
    }
    // A test shows only the first program that it lacks, so all are checked.
    console.log(`\n${remedies(PROGRAMS.filter((program) => !works(program))).join('\n')}`);
  },
};
