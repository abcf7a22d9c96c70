// Commands on a recorded run.

import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { type AgentOptions, dataFolder, type Entry, type Image, type Result, UsageError } from '@tarn/core';
import { optionsFor, readSession, recordedProfile, toAtif, toMarkdown, toTrae } from '@tarn/core/sessions';
import { version } from '../../../package.json' with { type: 'json' };
import { agentOptions, type Flags, readNamed } from './flags.ts';
import { stopSignal, withAgent } from './headless.ts';
import { jsonText, print, say, write } from './streams.ts';

const json = (value: object) => jsonText(value, 2);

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
  const convert = FORMATS[flags.format ?? formatOfFile(flags.out)];
  const text = await convert(await load(source, flags), flags);
  if (flags.out) writeFileSync(flags.out, text, { mode: 0o600 });
  else write('stdout', text);
}

/** A session of Tarn's own is replayed on its own project, unless the user names a folder. */
function optionsOfReplay([header]: Entry[], given: AgentOptions): AgentOptions {
  if (given.cwd || header?.type !== 'session' || header.importedFrom) return given;
  return optionsFor(header.origin ?? header.cwd, given);
}

const newPatchPath = () => join(dataFolder(process.env), 'patches', `replay-${Date.now()}.patch`);

export async function replay(
  source: string | undefined,
  flags: Flags & { fromStep?: number; hint?: string },
): Promise<number> {
  const entries = await load(source, flags);
  const { fromStep, hint, output } = flags;
  if (hint && !fromStep) throw new UsageError('--hint needs --from-step.');
  // The copy is deleted at the end, so a live model's work is always saved as a patch.
  const defaultPatchPath = fromStep && !flags.patchPath ? newPatchPath() : undefined;
  const given = { ...agentOptions(flags), patchPath: flags.patchPath ?? defaultPatchPath };
  const options = {
    ...optionsOfReplay(entries, given),
    profile: flags.profile ?? recordedProfile(entries),
    copy: 'sealed' as const,
    script: fromStep ? undefined : [],
  };
  return withAgent(options, output, stopSignal(), async (agent) => {
    const { divergence, result } = await agent.send({ type: 'replay', entries, fromStep, hint });
    if (divergence) {
      const show = output === 'text' ? print : say;
      show(`Step ${divergence.step} diverged: ${divergence.call}\n--- recorded\n+++ replayed\n${divergence.diff}`);
    } else if (defaultPatchPath) say(`The patch is in ${defaultPatchPath}`);
    return result as Result;
  });
}
