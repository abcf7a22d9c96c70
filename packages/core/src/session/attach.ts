import { statSync } from 'node:fs';
import { messageOf } from '../protocol/failure.ts';
import type { CommandOf, EventOf } from '../protocol/index.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Safeguards } from './safeguards.ts';

export type UserMessage = Pick<EventOf<'user'>, 'text' | 'images' | 'attachments'>;

/** Reads the files that a message names. A name that is no file, such as a decorator's, is left as plain text. */
export async function withAttachments(
  { text, images = [], attach = [] }: CommandOf<'prompt' | 'steer'>,
  workspace: Workspace,
  safeguards: () => Promise<Safeguards>,
): Promise<UserMessage> {
  const attachments: NonNullable<UserMessage['attachments']> = [];
  for (const path of new Set(attach)) {
    try {
      const stats = statSync(workspace.resolve(path), { throwIfNoEntry: false });
      if (!stats) continue;
      // The name may have come with pasted text, so it is judged like any other reading.
      const { refusal } = await (await safeguards()).gate.clear(
        { kind: 'read', path },
        { callId: `attach ${path}`, name: 'attach' },
      );
      if (refusal) throw new Error(`Not attached: ${refusal.reason}.`);
      const signal = AbortSignal.timeout(10_000);
      const { listFiles, viewFile } = await import('../workspace/file-engine.ts');
      const read = stats.isDirectory() ? listFiles(workspace, { path, signal }) : viewFile(workspace, path, { signal });
      const output: Awaited<ReturnType<typeof viewFile>> = await read;
      attachments.push({ path, text: output.text, headline: output.headline });
      images.push(...(output.images ?? []));
    } catch (error) {
      attachments.push({ path, text: messageOf(error), headline: messageOf(error) });
    }
  }
  return {
    text,
    images: images.length ? images : undefined,
    attachments: attachments.length ? attachments : undefined,
  };
}
