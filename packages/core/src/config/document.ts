/** A parsed configuration file, which can say on which line a value stands. */
export interface Document {
  value: unknown;
  warnings?: string[];
  lineOf(path: (string | number)[]): number | undefined;
}
