// Commands on a recorded run.

import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { dataFolder, type Entry, type Image, type Result, UsageError } from '@tarn/core';
import { optionsFor, readSession, recordedProfile, toAtif, toMarkdown, toTrae } from '@tarn/core/sessions';
import { version } from '../../../package.json' with { type: 'json' };
import { agentOptions, type Flags, readNamed } from './flags.ts';
import { stopSignal, withAgent } from './headless.ts';
import { print, say, write } from './streams.ts';

const json = (value: object) =>
  `${JSON.stringify(value, null, 2).replace(/[\x7f-\x9f]/g, (c) => `\\u00${c.charCodeAt(0).toString(16)}`)}\n`;

/** Saves each image in a folder beside the export, and gives its path from there. */
const saveBeside = (out: string) => (image: Image) => {
  const bytes = Buffer.from(image.base64, 'base64');
  const name = `${createHash('sha1').update(bytes).digest('hex')}.${image.mediaType.replace('image/', '')}`;
  const folder = `${out}.images`;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(join(folder, name), bytes, { mode: 0o600 });
  return join(basename(folder), name);
};

const FORMATS = {
  trae: (entries: Entry[]) => json(toTrae(entries)),
  atif: (entries: Entry[], { out }: { out?: string }) =>
    json(toAtif(entries, version, out ? saveBeside(out) : undefined)),
  markdown: toMarkdown,
  html: async (entries: Entry[], flags: Flags) =>
    (await import('@tarn/server/html')).exportHtml(entries, agentOptions(flags)),
};
type Format = keyof typeof FORMATS;

function formatOfFile(path = ''): Format {
  if (/\.html?$/i.test(path)) return 'html';
  if (/\.(md|markdown)$/i.test(path)) return 'markdown';
  return /\.atif(\.json)?$/i.test(path) ? 'atif' : 'trae';
}

/** A session's id, a journal's or a trajectory's file, or nothing for this folder's latest session. */
async function load(source: string | undefined, flags: Flags): Promise<Entry[]> {
  const isFile = source && (existsSync(source) || /\.jsonl?$|\//.test(source));
  if (!isFile) return readSession(agentOptions(flags), source);
  const { journalAt, readJournalFile } = await import('@tarn/core/batches');
  const { fromTrae } = await import('@tarn/core/trae');
  const journal = journalAt(source);
  return journal ? readJournalFile(journal) : fromTrae(readNamed(source, JSON.parse));
}

export async function exportRun(
  source: string | undefined,
  flags: Flags & { format?: Format; out?: string },
): Promise<void> {
  const text = await FORMATS[flags.format ?? formatOfFile(flags.out)](await load(source, flags), flags);
  if (flags.out) writeFileSync(flags.out, text, { mode: 0o600 });
  else write('stdout', text);
}

export async function replay(
  source: string | undefined,
  flags: Flags & { fromStep?: number; hint?: string },
): Promise<number> {
  const entries = await load(source, flags);
  const { fromStep, hint, output } = flags;
  if (hint && !fromStep) throw new UsageError('--hint needs --from-step.');
  const [header] = entries;
  // The copy goes at the end, and with it the live model's work.
  const kept =
    fromStep && !flags.patchPath ? join(dataFolder(process.env), 'patches', `replay-${Date.now()}.patch`) : undefined;
  const given = { ...agentOptions(flags), patchPath: flags.patchPath ?? kept };
  const isOwn = header?.type === 'session' && !header.importedFrom;
  const options = {
    ...(isOwn && !flags.workingDir ? optionsFor(header.origin ?? header.cwd, given) : given),
    profile: flags.profile ?? recordedProfile(entries),
    copy: 'sealed' as const,
    script: fromStep ? undefined : [],
  };
  return withAgent(options, output, stopSignal(), async (agent) => {
    const { divergence, result } = await agent.send({ type: 'replay', entries, fromStep, hint });
    if (divergence)
      (output === 'text' ? print : say)(
        `Step ${divergence.step} diverged: ${divergence.call}\n--- recorded\n+++ replayed\n${divergence.diff}`,
      );
    else if (kept) say(`The patch is in ${kept}`);
    return result as Result;
  });
}
