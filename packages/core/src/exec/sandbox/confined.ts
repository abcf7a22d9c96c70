// Turns a plan into what the shell needs to run a command under it.
import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { isUnder } from '../../base/paths.ts';
import type { Sandbox } from '../shell/supervisor.ts';
import { explain } from './explain/explain.ts';
import { excludingVariables } from './git-excludes.ts';
import { removePlanted } from './git-guards.ts';
import type { Ground } from './ground.ts';
import { hides, isReplaced, type Mechanism, privatePath, type View, viewOf } from './plan.ts';
import type { Planned } from './planner.ts';
import { proxyVariables } from './withheld.ts';

/** File times come from a coarser clock than `Date.now()`. */
const CLOCK_TICK_MS = 10;

export interface Call {
  command: string;
  cwd: string;
  /** Whether it is known to write nothing. */
  onlyReads: boolean;
  /** The variables that it does not get. */
  withheld: string[];
}

/** The views of toolchains are made anew whenever their folders change, so one look at each is enough. */
const knownIdentities = new WeakMap<View, string>();

/** A file that is replaced from outside loses the mount that covered it, so its inode is part of a view's identity. */
function identityOf(view: View, views: View[]): string {
  const known = knownIdentities.get(view);
  if (known) return known;
  const { path, sight, source } = view;
  const coversNothing = sight === 'closed' && hides(viewOf(views, dirname(path)));
  const inode = coversNothing || sight === 'layered' ? '' : statSync(path, { throwIfNoEntry: false })?.ino;
  const identity = `${sight} ${inode} ${path} ${source}`;
  if (coversNothing || !isReplaced(view)) knownIdentities.set(view, identity);
  return identity;
}

function hasFolder(views: View[], folder: string): boolean {
  const view = viewOf(views, folder);
  const own = privatePath(view, folder);
  if (own && existsSync(own)) return true;
  return hides(view) ? views.some(({ path }) => isUnder(path, folder)) : existsSync(folder);
}

function concluding(ground: Ground, planned: Planned, call: Call): NonNullable<Sandbox['conclude']> {
  const { workspace, settings, standIns, store, toldOf } = ground;
  const { plan, secretFiles, absentRedirections } = planned;
  const startedAt = Date.now() - CLOCK_TICK_MS;
  const known = { ...call, workspace, env: settings.env, views: plan.views, secretFiles, startedAt, store, toldOf };
  let isFirstLook = true;
  return (output, failed) => {
    const run = { ...known, output, failed, touched: standIns.takeTouched() };
    // By a later look at a job's output, the command is old news, and changes may be the user's or another command's.
    if (!isFirstLook) return explain({ ...run, command: '', startedAt: Date.now() });
    isFirstLook = false;
    return removePlanted(absentRedirections) ?? explain(run);
  };
}

export function confined(ground: Ground, mechanism: Mechanism, planned: Planned, call: Call) {
  const { workspace, settings, scratch } = ground;
  const { env } = settings;
  const { plan } = planned;
  const hiddenFiles = plan.views.filter(isReplaced).map(({ path }) => path);
  const protects = (view: View) => isReplaced(view) || view.sight === 'writable' || view.explain !== undefined;
  const identify = (view: View) => identityOf(view, plan.views);
  const temporary = mechanism.mounts ? '/tmp' : `${scratch}/tmp`;
  return {
    guards: plan.views.filter(protects).map(identify),
    extras: plan.views.filter((view) => !protects(view)).map(identify),
    prefix: (folder: string) => [...(plan.entry ?? []), mechanism.program, ...mechanism.argumentsFor(plan, folder)],
    lookingOnly: [mechanism.program, ...mechanism.lookingOnly],
    dropped: [...(plan.network ? [] : proxyVariables(env)), ...call.withheld],
    variables: {
      ...excludingVariables({ command: call.command, hiddenFiles, workspace, env, scratch }),
      ...planned.variables,
      TMPDIR: temporary,
      TMP: temporary,
      TEMP: temporary,
    },
    hasFolder: (folder: string) => hasFolder(plan.views, folder),
    conclude: concluding(ground, planned, call),
  };
}
