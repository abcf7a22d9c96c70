// The diffs of stored sessions. No agent is opened for them.
import type { AgentOptions, FileChange } from '@tarn/core';
import type { StoredChanges } from '@tarn/core/changes';
import { Hono } from 'hono';
import * as z from 'zod';
import { checked, SessionId } from './requests.ts';
import { PRUNED } from './scopes.ts';

/** A list has every file, and diffs up to this length in all. The others can be asked for by their paths. */
const MOST_CHARS = 1_000_000;
/** Reading a long journal takes a while, so those of the latest few sessions are kept. */
const SESSIONS_KEPT = 4;

const entryId = z.coerce.number().nonnegative().optional();
const Query = z.strictObject({ turn: entryId, checkpoint: entryId, path: z.string().optional() });

function shortened(files: FileChange[]): FileChange[] {
  let room = MOST_CHARS;
  return files.map((file) => {
    if (file.diff.length > room) return { ...file, diff: '' };
    room -= file.diff.length;
    return file;
  });
}

export function changeRoutes(options: AgentOptions): Hono {
  /** The oldest comes first. */
  const opened = new Map<string, Promise<StoredChanges>>();

  function changesOf(id: string): Promise<StoredChanges> {
    const known = opened.get(id);
    if (known) return known;
    const opening = import('@tarn/core/changes').then(({ StoredChanges }) => StoredChanges.open(options, id));
    opening.catch(() => opened.delete(id));
    opened.set(id, opening);
    for (const old of [...opened.keys()].slice(0, -SESSIONS_KEPT)) opened.delete(old);
    return opening;
  }

  return new Hono().get('/sessions/:id/changes', async (c) => {
    const { path, ...scope } = checked(Query, c.req.query());
    const stored = await changesOf(checked(SessionId, c.req.param('id')));
    const { PrunedError } = await import('@tarn/core/changes');
    try {
      if (path !== undefined) return c.json(stored.list({ ...scope, unsure: true, paths: [path] }));
      return c.json(shortened(stored.list({ ...scope, unsure: true })));
    } catch (error) {
      if (error instanceof PrunedError) return c.json({ error: PRUNED }, 410);
      throw error;
    }
  });
}
