// A batch's output folder, for the web app.
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { type AgentOptions, UsageError } from '@tarn/core';
import {
  type BatchRow,
  isBatchFolder,
  keyOf,
  readBatch,
  readRowEntries,
  readRowText,
  summarizeBatch,
} from '@tarn/core/batches';
import { type Context, Hono } from 'hono';
import * as z from 'zod';
import type { BatchTable, TaskReport } from './batch-feed.ts';
import { checked } from './requests.ts';

const InFolder = z.object({ folder: z.string().trim().min(1) });
const OfRow = z.object({ id: z.string(), model: z.string(), repeat: z.coerce.number() });

export function batchRoutes({ launchDir = '.', cwd = '.' }: AgentOptions): Hono {
  function folderOf(c: Context): string {
    const given = checked(InFolder, c.req.query()).folder;
    const folder = resolve(launchDir, cwd, given.replace(/^~(?=\/|$)/, homedir));
    if (isBatchFolder(folder)) return folder;
    throw new UsageError(`${folder} is no batch's output folder: it has no results.jsonl.`, 'no_session');
  }

  function rowOf(c: Context): BatchRow {
    const wanted = checked(OfRow, c.req.query());
    const row = readBatch(folderOf(c)).rows.find((each) => keyOf(each) === keyOf(wanted));
    if (!row) throw new UsageError(`The batch has no such run of "${wanted.id}".`, 'no_session');
    return row;
  }

  return new Hono()
    .get('/batch', (c) => {
      const folder = folderOf(c);
      return c.json({ folder, models: summarizeBatch(readBatch(folder)) } satisfies BatchTable);
    })
    .get('/batch/task', async (c) => {
      const { changesInPatch } = await import('@tarn/core/changes');
      const row = rowOf(c);
      const files = changesInPatch(readRowText(folderOf(c), row, 'patch'));
      return c.json({ row, files, log: readRowText(folderOf(c), row, 'log') } satisfies TaskReport);
    })
    .get('/batch/entries', (c) => c.json(readRowEntries(folderOf(c), rowOf(c))));
}
