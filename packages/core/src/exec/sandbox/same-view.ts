// Lets the file tools, which run outside the sandbox, see what commands see.
import { existsSync } from 'node:fs';
import { isUnder } from '../../base/paths.ts';
import type { Ground } from './ground.ts';
import { hides, isReplaced, privatePath, type View, viewOf } from './plan.ts';
import { holdsCommandsOwn } from './private-files.ts';

/** Tarn's processes and devices are not the sandbox's. Its own environment is among them. */
const PROCESSES_AND_DEVICES = /^\/(proc$|proc\/(\d+|kcore)(\/|$)|dev(\/|$))/;
/** It is in sight only for the sake of a project in it, and is no part of the system. */
const TOP_FOLDER_IN_TMP = /^(\/var)?\/tmp\/[^/]+$/;
/** Under the home folder: inside a folder such as `.cache` or `go`. */
const IN_A_TOOLS_FOLDER = /^\/(\.[^/]+|go)\/./;
/** Under the store. Beside these lie the layers' mount points, which show the user's files. */
const WRITTEN_BY_COMMANDS = /^\/(home|other|plain|layers-\d+\/[^/]+\/upper)(\/|$)/;

/** Turns a path as commands see it into the true one. */
export function truePath(views: View[], path: string): string {
  const view = viewOf(views, path);
  const own = privatePath(view, path);
  if (!own) return path;
  if (view.path === '/tmp' || view.path === '/var/tmp') {
    const isOnlyTheUsers = existsSync(path) && (path === view.path || !holdsCommandsOwn(view, path));
    return isOnlyTheUsers ? path : own;
  }
  // Of the home folder, only what tools have downloaded. Otherwise the file tools mean the user's own.
  const isTools = view.sight === 'layered' || IN_A_TOOLS_FOLDER.test(path.slice(view.path.length));
  return isTools && !existsSync(path) && holdsCommandsOwn(view, path) ? own : path;
}

/** Whether this true path lies where commands' private writes are kept. */
export function isCommandsOwn({ scratch, store }: Ground, path: string): boolean {
  return (
    isUnder(path, `${scratch}/tmp`) || (isUnder(path, store) && WRITTEN_BY_COMMANDS.test(path.slice(store.length)))
  );
}

/** Whether commands can read all that is at this true path, secret files apart. */
export function isInSight(views: View[], path: string): boolean {
  const view = viewOf(views, path);
  if (isReplaced(view) || PROCESSES_AND_DEVICES.test(path) || TOP_FOLDER_IN_TMP.test(view.path)) return false;
  const hidesFolderInIt = (other: View) => hides(other) && other.sight !== 'stand-in' && isUnder(other.path, path);
  return !views.some(hidesFolderInIt);
}
