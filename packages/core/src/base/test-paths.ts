/** Matches the path of a test, a snapshot or a test runner's configuration, also after other words. */
export const TEST_PATH =
  /(^|[/ ])(tests?|testing|__tests__)\/|(^|[/ ])spec\/.*\.(rb|[jt]sx?|lua|cr)$|(^|[/ ])((test_|repro(duce)?[_.-]|conftest\.|(jest|vitest)\.config\.|\.mocharc)[^/]*|tests?\.\w+|(tox|pytest)\.ini)$|[._](test|spec)\.(?!ya?ml|json)\w+$|\.snap$|Tests?\.(java|kt|scala|groovy|cs|php|swift)$/;
