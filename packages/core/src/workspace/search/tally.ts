import { count } from '../../base/wording.ts';

/** Where many things are, in a few words: the fullest of the deepest folders that tell them apart, or the files. */
export function whereTheyAre(counts: Map<string, number>, most = 12): string {
  const groupedAt = (depth: number) => {
    const groups = new Map<string, number>();
    for (const [file, n] of counts) {
      const names = file.split('/');
      const group = names.length > depth ? `${names.slice(0, depth).join('/')}/` : file;
      groups.set(group, (groups.get(group) ?? 0) + n);
    }
    return groups;
  };
  let groups = groupedAt(1);
  for (let depth = 2; [...groups.keys()].some((group) => group.endsWith('/')); depth++) {
    const deeper = groupedAt(depth);
    if (deeper.size > most && groups.size > 1) break;
    groups = deeper;
  }
  const fullest = [...groups].sort(([a, m], [b, n]) => n - m || (a < b ? -1 : 1));
  const named = fullest.slice(0, most).map(([group, n]) => `${group} (${n})`);
  return named.join(', ') + (fullest.length > most ? ` and ${count(fullest.length - most, 'other place')}` : '');
}

export const sumOf = (counts: Map<string, number>): number => [...counts.values()].reduce((sum, n) => sum + n, 0);
