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

/** Whoever gets past this can run commands as the user. */
export const guard =
  (token: string, allowedOrigins: string[]): MiddlewareHandler =>
  async (c, next) => {
    c.header('Cache-Control', 'no-store');
    c.header('Referrer-Policy', 'no-referrer');
    c.header('X-Content-Type-Options', 'nosniff');
    c.header('X-Frame-Options', 'DENY');
    const { host = '', origin, authorization = '' } = c.req.header();
    if (!LOOPBACK.test(host)) throw new HTTPException(403, { message: 'The Host must be 127.0.0.1 or localhost.' });
    if (origin !== undefined && origin !== `http://${host}` && !allowedOrigins.includes(origin))
      throw new HTTPException(403, {
        message: 'Requests from another Origin are refused. --allow-origin lets one in.',
      });
    const page = c.req.path === '/';
    const given = /^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? (page && c.req.query('token'));
    if (!timingSafeEqual(digest(given || ''), digest(token))) {
      c.header('WWW-Authenticate', 'Bearer');
      const advice = page
        ? 'Open the whole address'
        : 'Send "Authorization: Bearer TOKEN", with the token in the address';
      throw new HTTPException(401, { message: `The token is missing or wrong. ${advice} that tarn serve printed.` });
    }
    await next();
  };
