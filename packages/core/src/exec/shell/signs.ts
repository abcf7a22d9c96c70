// What lines of output mean, by the conventions that test runners, compilers and linters share. These only rank lines
// of a long output, whose start and end are shown anyway, and all of which stays in a file.

const anyOf = (flags: string, ...patterns: RegExp[]) =>
  new RegExp(patterns.map(({ source }) => source).join('|'), flags);

const PASSED =
  /^[ \t]{0,40}([✓✔√﹣↓○] |ok\s|PASS\b|--- (PASS|SKIP)|=== (RUN|PAUSE|CONT|NAME)|# Subtest:|\[ +(OK|RUN) +\]|Passed )/;
export const PASSED_LINES = new RegExp(`${PASSED.source}.*`, 'gm');

/** A test that passed or was skipped, or mere progress. Its title can hold any word, such as "error". */
export const ROUTINE = anyOf(
  '',
  PASSED,
  /(\.\.\. (ok|ignored|skipped.*)|\s(PASSED|SKIPPED|XFAIL)(\s.*)?)$/,
  /^(\S+ )?[.sx]+ +\[ *\d+%\]$/,
  /^\s*(Compiling|Downloading|Downloaded|Collecting|Requirement already satisfied:) /,
);

/** A frame of a stack that is inside the runtime or a dependency. */
export const LIBRARY_FRAME = anyOf(
  '',
  /^\s*(at|❯) (.*[(/ ])?(node:|node_modules\/)\S+:\d+:\d+\)?( \{)?$/,
  /^\s+(\S+ ){0,3}\(?node:\S+:\d+:\d+\)?$/,
  /^\s*at (java|jdk|sun|org\.junit)\.|^\s*at .*\(<anonymous>\)$/,
);

/** The start of a failure's report, or its message. */
export const FAILURE = anyOf(
  'gm',
  /^[ \t]{0,40}(not ok\b|[✗✘✖×✕●] |\d{1,5}\) \S|E {2,}|Traceback \(|[Ee]xpected\b|[Aa]ctual\b|[Rr]eceived\b)/,
  /^(_{1,80} \S.{0,300} _{1,80}|---- \S+ \w+ ----)$/,
  /\b(FAIL(ED|URE|URES)?|FATAL|ERROR|ERR!|[Ff]ailed\b|[Ff]ailing\b|[Ff]ailures?:|panic(ked|:)|Segmentation fault|undefined reference)/,
  /Permission denied|No such file or directory|Read-only file system|command not found/,
  /(Error|Exception)\b|\b(error|fatal)(:|\[| [A-Z]{1,5}\d| {2})|\b[Aa]ssertion\b/,
);

/** Worth a look also when the command has succeeded, as one that ends in `|| true` always does. */
export const FAILED_TEST = /^[ \t]{0,40}(not ok\b|[✗✘✖×✕] |(--- )?FAIL(ED)?\b)|\b[1-9]\d* (failed|failing)\b/m;
export const WARNING = /\b(warn(ing)?|deprecated|vulnerabilit(y|ies))\b|Warning\b/gim;
