import type * as z from 'zod';
import { oneLine } from '../../base/wording.ts';
import type { HttpRequest } from '../../providers/http.ts';
import { reportedError } from '../../providers/read-error.ts';
import { download } from './download.ts';
import { isWebAddress } from './services.ts';

export interface Service<Answer> {
  name: string;
  address: string;
  /** The setting that holds the address. */
  setting: string;
  answer: z.ZodType<Answer>;
  /** What to do about each HTTP status. */
  advice?: Record<number, string | undefined>;
}

type Request = Partial<Omit<HttpRequest, 'addresses'>> & { signal: AbortSignal; query?: Record<string, string> };

function parsed(body: Buffer): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(body));
  } catch {
    return undefined;
  }
}

/** Calls a JSON API. The user chose its address, so it may be private; a redirect could take the key elsewhere. */
export async function askService<Answer>(service: Service<Answer>, { query = {}, ...request }: Request) {
  const { name, address, setting, advice } = service;
  if (!isWebAddress(address)) throw new Error(`${name} needs an http:// or https:// address in ${setting}.`);
  const url = new URL(address);
  for (const [key, value] of Object.entries(query)) url.searchParams.set(key, value);
  const headers = { accept: 'application/json', ...request.headers };
  const { status, body, headers: received } = await download(url.href, { ...request, headers });
  const json = parsed(body);
  if (status >= 400)
    throw new Error(`${name}: ${reportedError(json ?? '', status).message}. ${advice?.[status] ?? ''}`.trim());
  if (status >= 300)
    throw new Error(`${name} redirects to ${oneLine(received.location ?? '', 200)}. Set ${setting} to match.`);
  if (Object(json).error) throw new Error(`${name}: ${reportedError(json).message}`);
  const { success, data } = service.answer.safeParse(json);
  if (!success) throw new Error(`${url.origin}${url.pathname} does not answer as ${name} does. Check ${setting}.`);
  return data;
}
