// The policy and the parser find a patch's paths with the same pattern, so that they cannot disagree.

const HEADER = /^\*\*\* (Add File|Update File|Delete File|Move to):(.*)$/;

export const linesOfPatch = (patch: string): string[] => patch.split(/\r?\n/);

export function headerOf(line: string): { action: string; path: string } | undefined {
  const [, action, path = ''] = HEADER.exec(line) ?? [];
  return action ? { action, path: path.trim() } : undefined;
}

export function pathsInPatch(patch: string): string[] {
  return [...new Set(linesOfPatch(patch).flatMap((line) => headerOf(line)?.path ?? []))];
}

/** The same patch, with each of its paths changed. */
export function withPaths(patch: string, change: (path: string) => string): string {
  const lines = linesOfPatch(patch).map((line) => {
    const header = headerOf(line);
    return header ? `*** ${header.action}: ${change(header.path)}` : line;
  });
  return lines.join('\n');
}
