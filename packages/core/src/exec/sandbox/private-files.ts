import { lstatSync, readdirSync } from 'node:fs';
import { privatePath, type View } from './plan.ts';

/** Whether commands have written something of their own at this path. An empty one may be only a mount point. */
export function holdsCommandsOwn(view: View, path: string): boolean {
  const own = privatePath(view, path);
  if (!own) return false;
  try {
    const stats = lstatSync(own);
    return stats.isDirectory() ? readdirSync(own).length > 0 : stats.size > 0;
  } catch {
    return false;
  }
}
