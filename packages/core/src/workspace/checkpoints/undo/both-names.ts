// To take back a rename under one of its names alone would leave the file twice, or not at all.
import { Account } from '../account.ts';
import { isWithin } from '../paths.ts';
import type { Change } from '../version.ts';

/** The asked paths, and the other name of whatever these steps renamed from or to one of them. */
export function withBothNames(asked: string[], steps: Change[][]): string[] {
  const account = new Account(steps);
  const cameOrWent = new Set(account.byPath.flatMap(({ path, before, after }) => (before && after ? [] : path)));
  const paths = new Set(asked);

  const addOtherName = (name: string, otherName: string) => {
    const askedPath = asked.find((path) => isWithin(name, path));
    if (askedPath === undefined) return;
    // If the asked folder was renamed as a whole, its other name stands for all its files.
    const inFolder = name.slice(askedPath.length);
    const otherFolder = otherName.slice(0, otherName.length - inFolder.length);
    const isFolderRenamed = otherName.endsWith(inFolder) && cameOrWent.has(otherFolder);
    paths.add(isFolderRenamed ? otherFolder : otherName);
  };

  for (const { path, from } of account.list()) {
    if (from === undefined) continue;
    addOtherName(path, from);
    addOtherName(from, path);
  }
  return [...paths];
}
