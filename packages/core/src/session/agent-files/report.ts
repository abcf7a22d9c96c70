import { oneLine } from '../../base/wording.ts';
import { messageOf } from '../../protocol/failure.ts';
import type { Finding } from '../../protocol/index.ts';
import type { Report } from './types.ts';

export const emptyReport = (): Report => ({ findings: [], warnings: [] });

/** Gives what `read` gives. If that throws, the file is left out, and the report says why. */
export async function readOrReport<Value>(
  report: Report,
  { kind, path }: Pick<Finding, 'kind' | 'path'>,
  read: () => Promise<Value>,
): Promise<Value | undefined> {
  try {
    return await read();
  } catch (error) {
    const why = oneLine(messageOf(error), 300).replace(`Cannot read ${path}: `, '').replace(/\.$/, '');
    report.findings.push({ state: 'unsupported', kind, path, what: `the whole file: ${why}` });
    report.warnings.push(`${path} is left out: ${why}.`);
    return undefined;
  }
}
