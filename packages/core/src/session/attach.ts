import { statSync } from 'node:fs';
import { messageOf } from '../protocol/failure.ts';
import type { CommandOf, Image, ToolOutput } from '../protocol/index.ts';
import type { Session } from './session.ts';
import type { UserMessage } from './steering.ts';

const READ_LIMIT_MS = 10_000;

/** Undefined if nothing has that name. */
async function readAttachment(session: Session, path: string): Promise<ToolOutput | undefined> {
  const { workspace, seen } = session;
  const stats = statSync(workspace.resolve(path), { throwIfNoEntry: false });
  if (!stats) return undefined;
  // The name may have come with pasted text, so it is judged like any other reading.
  const safeguards = await session.safeguards();
  const asker = { callId: `attach ${path}`, name: 'attach', origin: 'attachment', kind: 'read' } as const;
  const refusal = await safeguards.judge({ kind: 'read', path }, asker);
  if (refusal) throw new Error(`Not attached: ${refusal.reason}.`);
  const { listFiles, viewFile } = await import('../workspace/file-engine.ts');
  const signal = AbortSignal.timeout(READ_LIMIT_MS);
  if (stats.isDirectory()) return listFiles({ workspace, seen }, { path, signal });
  const output = await viewFile({ workspace, seen }, path, { signal });
  await safeguards.redactSecretsIn(output.text, signal);
  return output;
}

/** An image that cannot be scaled goes as it is, and the provider says what is wrong with it. */
async function fitted(image: Image): Promise<Image> {
  const { fitImage } = await import('../workspace/read/image.ts');
  const result = await fitImage(Buffer.from(image.base64, 'base64'), 'The image').catch(() => undefined);
  return result?.image ?? image;
}

/** Reads the files that a message names. A name that is no file, such as a decorator's, is left as plain text. */
export async function withAttachments(
  session: Session,
  command: Pick<CommandOf<'prompt' | 'steer'>, 'text' | 'images' | 'attach'>,
): Promise<UserMessage> {
  const attachments: NonNullable<UserMessage['attachments']> = [];
  const images: Image[] = await Promise.all((command.images ?? []).map(fitted));
  for (const path of new Set(command.attach)) {
    try {
      const output = await readAttachment(session, path);
      if (!output) continue;
      attachments.push({ path, text: output.text, headline: output.headline });
      images.push(...(output.images ?? []));
    } catch (error) {
      attachments.push({ path, text: messageOf(error), headline: messageOf(error) });
    }
  }
  return {
    text: command.text,
    images: images.length ? images : undefined,
    attachments: attachments.length ? attachments : undefined,
  };
}
