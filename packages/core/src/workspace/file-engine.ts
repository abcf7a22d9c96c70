// What the file tools call. It is one module so that it loads as one chunk, when the first of them runs.
export { applyPatch } from './edit/apply-patch.ts';
export { createFile, insertLines, replaceAllOrNone, replaceInFile, writeFile } from './edit/edit.ts';
export { syntaxWarnings } from './edit/syntax.ts';
export { viewFile } from './read/view-file.ts';
export { listFiles } from './search/list.ts';
export { searchFiles } from './search/search.ts';
