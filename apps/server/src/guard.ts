import { createHash, timingSafeEqual } from 'node:crypto';
import type { MiddlewareHandler } from 'hono';
import { cors } from 'hono/cors';
import { HTTPException } from 'hono/http-exception';
import { SESSION_HEADER } from './feed.ts';

/** Any port, so that a forwarded one works. The name is what stops a site that points its own at this machine. */
const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;
const digest = (text: string) => createHash('sha256').update(text).digest();

/** Lets pages of the allowed origins read answers. A browser's preflight request has no token, so it is answered here. */
export function forOtherOrigins(allowedOrigins: string[]): MiddlewareHandler {
  const answer = cors({ origin: allowedOrigins, exposeHeaders: [SESSION_HEADER] });
  return (c, next) => (allowedOrigins.includes(c.req.header('origin') ?? '') ? answer(c, next) : next());
}

/** Who may use the server. Whoever may can run commands as the user. */
export interface Admission {
  token: string;
  allowedOrigins: string[];
}

interface Visitor {
  host?: string;
  origin?: string;
  token?: string | null;
}

/** Why a request is refused, if it is. */
export function refusalOf({ host = '', origin, token }: Visitor, admission: Admission): HTTPException | undefined {
  if (!LOOPBACK.test(host)) return new HTTPException(403, { message: 'The Host must be 127.0.0.1 or localhost.' });
  if (origin !== undefined && origin !== `http://${host}` && !admission.allowedOrigins.includes(origin))
    return new HTTPException(403, { message: 'Requests from another Origin are refused. --allow-origin lets one in.' });
  if (timingSafeEqual(digest(token ?? ''), digest(admission.token))) return undefined;
  return new HTTPException(401, {
    message:
      'The token is missing or wrong. Send "Authorization: Bearer TOKEN", with the token in the address that tarn serve printed.',
  });
}

const OLD_ADDRESS_PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>This address does not open Tarn</title>
<main style="max-width: 34em; margin: 20vh auto 0; padding: 0 20px; font: 16px/1.5 system-ui, sans-serif">
<h1 style="font-size: 24px">This address does not open Tarn</h1>
<p>Its token is missing or out of date, since each start makes a new one.</p>
<p>Open the whole address that <code>tarn serve</code> printed last. Your sessions are all there.</p>
</main>`;

export function guard(admission: Admission): MiddlewareHandler {
  return async (c, next) => {
    c.header('Cache-Control', 'no-store');
    c.header('Referrer-Policy', 'no-referrer');
    c.header('X-Content-Type-Options', 'nosniff');
    c.header('X-Frame-Options', 'DENY');
    const { host, origin, authorization = '' } = c.req.header();
    const isPage = c.req.path === '/';
    const token = /^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? (isPage ? c.req.query('token') : undefined);
    const refusal = refusalOf({ host, origin, token }, admission);
    if (!refusal) return next();
    if (refusal.status !== 401) throw refusal;
    c.header('WWW-Authenticate', 'Bearer');
    if (isPage) return c.html(OLD_ADDRESS_PAGE, 401);
    throw refusal;
  };
}
