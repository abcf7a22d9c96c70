// A password manager's export, or a list of accounts, names its secrets only once, in the heading of their column.

const SEPARATOR = /[,;\t]/;
const HEADING = /^[\p{L}\w .#()/-]*$/u;
const PASSWORD_HEADING = /^(\w+[ _])?(password|secret|(secret[ _]?access|api)[ _]?key)$/i;

function cellsOf(line: string, separator: string): string[] {
  const cells = line.matchAll(new RegExp(`(?:^|${separator})(?:"((?:[^"]|"")*)"|([^${separator}]*))`, 'g'));
  return [...cells].map(([, quoted, bare = '']) => quoted?.replaceAll('""', '"') ?? bare.trim());
}

/** None unless the text is a table with its headings in the first line. */
export function passwordCellsIn(text: string): string[] {
  const [firstLine = ''] = text.trimStart().split('\n', 1);
  const separator = SEPARATOR.exec(firstLine)?.[0];
  if (!separator) return [];
  const headings = cellsOf(firstLine, separator);
  const columns = headings.flatMap((heading, column) => (PASSWORD_HEADING.test(heading) ? column : []));
  if (!columns.length || !headings.every((heading) => HEADING.test(heading))) return [];
  const rows = text.split('\n').map((line) => cellsOf(line, separator));
  return rows.filter((row) => row.length === headings.length).flatMap((row) => columns.map((at) => row[at] ?? ''));
}
