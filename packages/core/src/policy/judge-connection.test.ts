import { expect, test } from 'vitest';
import { judgeConnection } from './judge-connection.ts';
import { Rules } from './rules.ts';

function objections(destination, permissions = {}, mode = 'auto') {
  const rules = new Rules({ allow: [], ask: [], deny: [], ...permissions }, undefined);
  return judgeConnection({ rules, mode }, { port: 443, ...destination }, false);
}

const INTRANET = { name: 'npm.corp.test', privateAddress: '10.1.2.3' };

test('a question about a registry takes in the host of its files', () => {
  expect(objections({ name: 'pypi.org' }).map(({ rule }) => rule)).toEqual([
    'host(pypi.org)',
    'host(files.pythonhosted.org)',
  ]);
});

test.each(['npm.corp.test:443', '10.1.2.3', '10.1.*', '10.1.2.3:443'])(
  'host(%s) allows a private address',
  (pattern) => {
    expect(objections(INTRANET, { allow: [`host(${pattern})`] })).toEqual([]);
  },
);

test.each(['*', '*:443', 'corp.test:443', 'npm.corp.test', 'npm.corp.test:80', '10.1.2.3:80'])(
  'host(%s) does not allow a private address',
  (pattern) => {
    expect(objections(INTRANET, { allow: [`host(${pattern})`] })).toMatchObject([{ rule: 'host(npm.corp.test:443)' }]);
  },
);

test('a rule that forbids an address holds for a name that leads to it', () => {
  const permissions = { allow: ['host(npm.corp.test:443)'], deny: ['host(10.*)'] };
  expect(objections(INTRANET, permissions)).toMatchObject([{ answer: 'deny' }]);
});

test('a name does not cover another that only ends like it', () => {
  expect(objections({ name: 'evilone.test' }, { allow: ['host(one.test)'] })).toMatchObject([{ answer: 'ask' }]);
});

test('plan mode reaches the hosts that are allowed, and asks about no other', () => {
  const inPlanMode = (name) => objections({ name }, { allow: ['host(one.test)'] }, 'read-only');
  expect([inPlanMode('one.test'), inPlanMode('two.test')]).toMatchObject([[], [{ answer: 'deny' }]]);
});
