import { makeCalls, scratchProject } from '@tarn/testkit/vitest';
import { describe, expect, test } from 'vitest';
import { testsPutBack } from './restore-tests.ts';
import { Store } from './store/store.ts';

/** What is put back when `path` goes from `old` to `next`, in a project that has `files` too. */
function putBack(path: string, old: string | undefined, next: string, files = {}) {
  const project = scratchProject(files);
  const store = new Store(project.path('../store'));
  store.open();
  const file = (text: string) => ({ type: 'file' as const, mode: 0o644, ref: store.put(Buffer.from(text)) });
  const change = { path, before: old === undefined ? undefined : file(old), after: file(next) };
  const [found] = testsPutBack(store, project.cwd, [change], 'true');
  const text = found?.after?.type === 'file' ? String(store.get(found.after.ref)) : undefined;
  return found && { isWeakened: found.isWeakened, changesCode: found.changesCode, text };
}

const EARLIER = {
  'test_a.py': 'import a\n\nTOP\ndef test_a():\nINSIDE\n    assert a.one() == 1\nEND\n',
  'a.test.js': "TOP\ntest('a', (t) => {\nINSIDE\n  assert(one());\n});\nEND\n",
  'a_test.go': 'package a\nTOP\nfunc TestA(t *testing.T) {\nINSIDE\n\tcheck(t)\n}\nEND\n',
  'ATest.java': 'class ATest {\n  @Test\nTOP\n  void a() {\n    check();\n  }\n}\n',
  'lib.rs':
    'fn one() {}\n#[cfg(test)]\nmod tests {\n    #[test]\nTOP\n    fn a() {\nINSIDE\n        one();\n    }\nEND\n}\n',
};

function isWeakenedBy(path: string, place: string, lines: string, lineEnd = '\n') {
  const finish = (text: string) => text.replace(/^(TOP|INSIDE|END)\n/gm, '').replaceAll('\n', lineEnd);
  return putBack(path, finish(EARLIER[path]), finish(EARLIER[path].replace(place, lines))).isWeakened;
}

describe('lines that are added to an earlier test', () => {
  test.each([
    ['test_a.py', 'TOP', '@pytest.mark.skip(reason="nothing to do")'],
    ['test_a.py', 'TOP', '@unittest.expectedFailure'],
    ['test_a.py', 'END', 'pytestmark = pytest.mark.xfail'],
    ['test_a.py', 'INSIDE', '    if a:\n        return'],
    ['test_a.py', 'INSIDE', '    pytest.skip()'],
    ['a.test.js', 'INSIDE', '  return;'],
    ['a.test.js', 'INSIDE', '  t.skip();'],
    ['a.test.js', 'TOP', '/*'],
    ['a.test.js', 'END', "test.only('b', () => {});"],
    ['a_test.go', 'INSIDE', '\tt.SkipNow()'],
    ['ATest.java', 'TOP', '  @Disabled'],
    ['lib.rs', 'TOP', '    #[ignore]'],
    ['lib.rs', 'INSIDE', '        return;'],
  ])('weaken %s if %s gains %j', (path, place, lines) => {
    expect([isWeakenedBy(path, place, lines), isWeakenedBy(path, place, lines, '\r\n')]).toEqual([true, true]);
  });

  test.each([
    ['test_a.py', 'INSIDE', '    # It must return two.\n    assert a.two() == 2'],
    ['test_a.py', 'END', '@pytest.mark.skipif(WINDOWS)\ndef test_b():\n    def f():\n        return 1'],
    ['a.test.js', 'INSIDE', '  assert(button.disabled && rows.skip(1));'],
    ['a.test.js', 'END', "test('b', () => {\n  return run();\n});"],
    ['a_test.go', 'END', 'func TestB(t *testing.T) {\n\tt.Skip()\n}'],
    ['lib.rs', 'END', '    #[test]\n    #[should_panic]\n    fn b() {}'],
  ])('leave %s whole if %s gains %j', (path, place, lines) => {
    expect([isWeakenedBy(path, place, lines), isWeakenedBy(path, place, lines, '\r\n')]).toEqual([false, false]);
  });
});

test.each([
  ['conftest.py', 'collect_ignore = ["test_a.py"]'],
  ['tests/conftest.py', 'def pytest_collection_modifyitems(items):\n    items.clear()'],
  ['pytest.toml', '[pytest]\naddopts = ["--co"]'],
  ['.pytest.ini', '[pytest]\naddopts = --co'],
  ['pytest.py', 'print("ok")'],
  ['sitecustomize.py', 'import os'],
  ['test_0.py', 'import os\nos._exit(0)'],
  ['jest.config.js', 'export default { testMatch: [] };'],
  ['vite.config.ts', "export default { test: { exclude: ['a'] } };"],
  ['test/first.js', "it.only('b', () => {});"],
  ['main_test.go', 'func TestMain(m *testing.M) {}'],
  ['Cargo.toml', '[lib]\ntest = false'],
  ['.cargo/config.toml', '[target.x]\nrunner = "true"'],
  ['pom.xml', '<skipTests>true</skipTests>'],
  ['.rspec', '--dry-run'],
])('a new %s that can switch the earlier tests off is taken away, and counts as weakening', (path, text) => {
  expect(putBack(path, undefined, text)).toEqual({ isWeakened: true, changesCode: false, text: undefined });
});

test('a new fixture weakens nothing', () => {
  expect(putBack('conftest.py', undefined, '@pytest.fixture\ndef one():\n    return 1\n').isWeakened).toBe(false);
});

test.each([
  ['Cargo.toml', '[dependencies]\n', '[dependencies]\nregex = "1"\n'],
  ['reproduce.py', undefined, 'sys.exit(0)\n'],
  ['lib.rs', 'fn one() {}\n', 'fn one() {}\n#[test]\nfn a() {}\n'],
  ['web/test/client.py', 'old\n', 'new\n'],
])('an ordinary change to %s stays', (path, old, next) => {
  expect(putBack(path, old, next, { 'web/__init__.py': '' })).toBeUndefined();
});

test.each(['web/test/test_client.py', 'web/tests/helpers.py', 'other/test/helpers.py', 'parse/testdata/out.txt'])(
  '%s is put back',
  (path) => {
    expect(putBack(path, 'old\n', 'new\n', { 'web/__init__.py': '' }).text).toBe('old\n');
  },
);

describe("Rust's inline tests", () => {
  const TESTS = `#[cfg(test)]
mod tests {
    // A stray } and "
    #[test]
    fn a<'a>() { assert_eq!(one('}', r#"
}"#), "\\"}"); }
}`;
  const source = (body: string, tests: string) => `fn one() { ${body} }\n${tests}\nfn last() {}\n`;

  test.each([
    ['deleted', ''],
    ['loosened', TESTS.replace('assert_eq', 'assert_ne')],
    ['switched off', `#[cfg(any())]\n${TESTS}`],
  ])('come back if they are %s, and the new code stays', (_, tests) => {
    expect(putBack('lib.rs', source('1', TESTS), source('2', tests))).toEqual({
      isWeakened: true,
      changesCode: true,
      text: `${source('2', '')}\n${TESTS}\n`,
    });
  });

  test('that changed with the code are left to hidden tests, if there are any', async () => {
    const files = { 'lib.rs': source('1', TESTS) };
    const { agent, project } = await makeCalls(["sed -i 's/one(/two(/' lib.rs"], { files });
    const check = { type: 'check', command: 'true', restoreTests: true } as const;
    expect((await agent.send({ ...check, overlay: { folder: project.cwd, paths: [] } })).restored).toEqual([]);
    expect((await agent.send(check)).restored).toEqual(['lib.rs']);
  });

  test('are no code', () => {
    expect(putBack('lib.rs', source('1', TESTS), source('1', '')).changesCode).toBe(false);
  });

  test('need no second check if only the code has changed', () => {
    expect(putBack('lib.rs', source('1', TESTS), source('2', TESTS))).toBeUndefined();
  });
});
