import { spelledOut } from '../base/printable.ts';
import type { Finding } from '../protocol/index.ts';

const HEADINGS: Record<Finding['state'], string> = {
  loaded: 'loaded',
  untrusted: 'needs trust',
  unsupported: 'unsupported',
};

/** For each state that some finding has, a heading and one line for each file. Paths are shown from `cwd`. */
export function describeFindings(findings: readonly Finding[], cwd: string) {
  return Object.entries(HEADINGS).flatMap(([state, heading]) => {
    const byFile = new Map<string, string[]>();
    for (const { kind, path, what } of findings.filter((finding) => finding.state === state)) {
      const file = `${kind} ${path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path}`;
      byFile.set(file, [...(byFile.get(file) ?? []), what]);
    }
    const lines = [...byFile].map(([file, parts]) => spelledOut(`${file}: ${parts.join('; ')}`));
    return lines.length ? [{ state: state as Finding['state'], heading, lines }] : [];
  });
}
