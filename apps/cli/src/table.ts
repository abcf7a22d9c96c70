import { print } from './streams.ts';

export function printTable(rows: string[][]): void {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? [];
  for (const row of rows) {
    const paddedCells = row
      .slice(0, -1)
      .map((cell, column) => cell.padEnd((widths[column] ?? 0) + 2))
      .join('');
    const lastCell = row.at(-1)?.replaceAll('\n', `\n${' '.repeat(paddedCells.length)}`);
    print(`${paddedCells}${lastCell}`.trimEnd());
  }
}
