import type { Workspace } from '../workspace.ts';
import { filesIn } from './scan.ts';
import { type Area, looseAreaOf, type Scope } from './scope.ts';

interface Widened {
  areas: Area[];
  files: string[];
  remark: string;
}

/** For a scope in which there is no file: the files that it is most likely to have meant, if there are any. */
export async function widen(workspace: Workspace, scope: Scope, areas: Area[]): Promise<Widened | undefined> {
  const ignored = areas.map((area) => ({ ...area, withIgnored: true }));
  const loose = looseAreaOf(workspace, scope);
  const candidates = [{ areas: ignored, remark: '[Git ignores these files.]' }];
  if (loose)
    candidates.push({ areas: [loose], remark: '[These files fit the glob only at another depth or in another case.]' });
  for (const candidate of candidates) {
    const files = await filesIn(workspace, candidate.areas, scope.signal);
    if (files.length) return { ...candidate, files };
  }
  return undefined;
}
