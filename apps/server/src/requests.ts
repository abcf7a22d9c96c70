// What clients may send. Unknown fields are refused, since a misspelt `sessionId` would start a new session.
import { type Command, messageOf, SESSION_ID, UsageError } from '@tarn/core';
import type { Context } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { HTTPException } from 'hono/http-exception';
import * as z from 'zod';
import { BODY_MB, IMAGE_TYPES } from './feed.ts';

const message = z.string().regex(/\S/, 'the message is empty');

const Image = z.strictObject({ mediaType: z.enum(IMAGE_TYPES), base64: z.string() });

export const SessionId = z.string().regex(/^[\w-]{1,100}$/, 'this is not a session id');
export const Chat = z.strictObject({
  message,
  sessionId: SessionId.nullish(),
  approvals: z.boolean().optional(),
});
export const NewSession = z.strictObject({ sessionId: z.string().regex(SESSION_ID).optional() });
export const Posted = z.strictObject({
  text: message,
  images: z.array(Image).optional(),
  isCommand: z.boolean().optional(),
});
export const Steer = z.strictObject({ message });
export const Approval = z.strictObject({
  callId: z.string(),
  allow: z.boolean(),
  always: z.boolean().optional(),
  reason: z.string().optional(),
});
export const CatchUp = z.object({ after: z.coerce.number().nonnegative().default(0) });
export const Watch = CatchUp.extend({ session: SessionId, journalBytes: z.coerce.number().default(0) });

/** These open or close a session, belong to a turn or move its budget. The server must keep track of all that itself. */
const SERVERS_OWN: Command['type'][] = [
  'open',
  'close',
  'prompt',
  'steer',
  'interrupt',
  'approve',
  'host_result',
  'adopt',
  'replay',
  'hold',
  'charge',
];
/** The core checks the rest of a command. */
export const SessionCommand = z
  .looseObject({ type: z.string() })
  .refine(({ type }) => !SERVERS_OWN.some((own) => own === type), 'the server sends this command only by itself')
  .transform((command) => command as Command);

export const limitBody = bodyLimit({
  maxSize: BODY_MB * 2 ** 20,
  onError() {
    throw new HTTPException(413, { message: `The body is larger than ${BODY_MB} MB.` });
  },
});

export function checked<T>(schema: z.ZodType<T>, value: unknown): T {
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw new UsageError(z.prettifyError(parsed.error));
  return parsed.data;
}

export async function bodyOf<T>(c: Context, schema: z.ZodType<T>): Promise<T> {
  const bytes = await c.req.arrayBuffer();
  let value: unknown;
  try {
    value = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
  } catch (error) {
    throw new UsageError(`The body must be JSON in UTF-8: ${messageOf(error)}`);
  }
  return checked(schema, value);
}
