import { statSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { makeCalls, scratchProject } from '@tarn/testkit/vitest';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { allEventsHeard } from '../../platform/inotify.ts';
import { SecretFiles } from '../../workspace/secrets/files.ts';
import { MAKE_LARGE_TREE, randomSteps, watchesOn } from '../../workspace/test-tree.ts';
import type { Survey } from './findings.ts';
import { Surveyor } from './survey.ts';

const RUNS = Number(process.env.WATCH_RUNS ?? 20);

const sorted = ({ repositories, ...lists }: Survey) => [
  ...Object.values(lists).map((paths) => paths.toSorted()),
  repositories.map(({ top }) => top).sort(),
];

const made = () => false;
const ground = {
  made,
  denied: (kind) => (path) => path.split('/').includes(kind === 'read' ? 'closed' : 'fixed'),
  secretFiles: new SecretFiles({ git: () => undefined, made, redactFromNowOn() {} }),
};
const PATHS = '.env d d/.env d/e d/e/f d/e/e/e/id_rsa d/closed g g/fixed g/.git g/out k.pem'.split(' ');
const MORE = ['echo d > .gitignore', 'echo out > g/.gitignore', 'rm -f .gitignore', 'echo PRIVATE KEY >> k.pem'];
const AFRESH = 'rm -rf d g aside k.pem; mkdir -p d/e g/out; touch d/e/f g/out/.env k.pem';
const RANDOMLY = { seed: Number(process.env.WATCH_SEED ?? 1), numRuns: RUNS, endOnFailure: true };

/** The content of a file can change through another of its names, with no event for this one. */
const withoutLinks = (step) => step.replaceAll(/ln -\S+/g, 'cp -R');
const freshSurvey = (project) => new Surveyor(ground, [project.cwd], 'nearby').survey();

test('a survey that follows events finds what a fresh one finds', { timeout: RUNS * 2000 }, async () => {
  const project = scratchProject();
  project.sh(MAKE_LARGE_TREE);
  const surveyor = new Surveyor(ground, [project.cwd], 'whole');
  onTestFinished(() => surveyor.close());
  const property = fc.asyncProperty(randomSteps(PATHS, MORE), async (steps) => {
    project.sh(AFRESH);
    for (const step of steps) {
      project.sh(withoutLinks(step));
      await allEventsHeard();
      expect(sorted(surveyor.survey())).toEqual(sorted(freshSurvey(project)));
    }
  });
  await fc.assert(property, RANDOMLY);
  expect(watchesOn([statSync(project.path('bulk/0')).ino])).toBe(1);
});

test('a survey finds what changed in the middle of a look ahead', { timeout: RUNS * 2000 }, async () => {
  const project = scratchProject();
  project.sh(MAKE_LARGE_TREE);
  // With a clock this fast, the look pauses after every folder.
  let now = Date.now();
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => (now += 11));
  onTestFinished(() => clock.mockRestore());
  const property = fc.asyncProperty(randomSteps(PATHS, MORE), fc.nat(12), async (steps, slicesBetween) => {
    project.sh(AFRESH);
    const surveyor = new Surveyor(ground, [project.cwd], 'whole');
    onTestFinished(() => surveyor.close());
    const looking = surveyor.lookAhead();
    for (const step of steps) {
      for (let slice = 0; slice < slicesBetween; slice++) await setImmediate();
      project.sh(withoutLinks(step));
    }
    await allEventsHeard();
    expect(sorted(surveyor.survey())).toEqual(sorted(freshSurvey(project)));
    await looking;
  });
  await fc.assert(property, RANDOMLY);
});

test('in a large tree, a secret file is hidden from the very next command', async () => {
  const addSecret = (project) => project.write({ 'bulk/7/new/deep/.env': 'GREETING=swordfish\n' });
  const steps = ['true', 'true', addSecret, 'grep -r GREETING bulk; ls -A bulk/7/new/deep'];
  const { told } = await makeCalls(steps, { before: MAKE_LARGE_TREE });
  expect(told[2]).toContain('.env');
  expect(told[2]).not.toContain('swordfish');
});

test('a secret file is hidden for its name at any depth of an ignored folder', async () => {
  const files = {
    '.gitignore': 'data/',
    'data/a/b/c/d/e/.env': 'GREETING=swordfish\n',
    'data/a/b/c/d/e/note': 'GREETING=hello',
  };
  const { told } = await makeCalls(['grep -rh GREETING data'], { files });
  expect(told[0]).toContain('hello');
  expect(told[0]).not.toContain('swordfish');
});
