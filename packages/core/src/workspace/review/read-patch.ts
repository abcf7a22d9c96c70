import { parsePatch, type StructuredPatch } from 'diff';
import type { FileChange } from '../../protocol/index.ts';

const withoutSide = (name = '') => name.replace(/^[ab]\//, '');
/** Git's modes begin with the kind of file. */
const permissionsOf = (mode: string) => mode.slice(-3);

function statusOf({ isCreate, isDelete, isRename }: StructuredPatch): FileChange['status'] {
  if (isCreate) return 'added';
  if (isDelete) return 'deleted';
  return isRename ? 'renamed' : 'modified';
}

function changeOf(file: StructuredPatch, isBinary: boolean): FileChange {
  const { oldFileName, newFileName, oldMode, newMode, hunks } = file;
  const lines = hunks.flatMap((hunk) => hunk.lines);
  const texts = hunks.map(
    (hunk) => `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@\n${hunk.lines.join('\n')}`,
  );
  return {
    path: withoutSide(file.isDelete ? oldFileName : newFileName),
    status: statusOf(file),
    from: file.isRename ? withoutSide(oldFileName) : undefined,
    mode: oldMode && newMode ? { before: permissionsOf(oldMode), after: permissionsOf(newMode) } : undefined,
    binary: isBinary || undefined,
    added: lines.filter((line) => line.startsWith('+')).length,
    removed: lines.filter((line) => line.startsWith('-')).length,
    diff: texts.join('\n'),
  };
}

/** The files of a patch in git's format. */
export function changesInPatch(patch: string): FileChange[] {
  const sections = patch.split(/(?<=\n)(?=diff --git )/).filter((section) => section.trim());
  return sections.flatMap((section) => {
    const [text = '', binaryData] = section.split('\nGIT binary patch\n');
    return parsePatch(text).map((file) => changeOf(file, binaryData !== undefined || Boolean(file.isBinary)));
  });
}
