import { once } from 'node:events';
import { type AgentOptions, type Event, messageOf, UsageError } from '@tarn/core';
import { describeTools } from '@tarn/core/inspect';
import { type Context, Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { batchRoutes } from './batches.ts';
import { changeRoutes } from './changes.ts';
import type { Conversations } from './conversations.ts';
import { type Loaded, SESSION_HEADER, type ServerInfo } from './feed.ts';
import { type Admission, forOtherOrigins, guard } from './guard.ts';
import { appHtml, exportHtml } from './html.ts';
import {
  Approval,
  bodyOf,
  CatchUp,
  Chat,
  checked,
  limitBody,
  NewSession,
  Posted,
  SessionCommand,
  SessionId,
  Steer,
} from './requests.ts';
import { entriesOf, isHeldByOther, listAll, load } from './stored.ts';
import { streamTurn } from './stream.ts';

interface Parts {
  admission: Admission;
  options: AgentOptions;
  conversations: Conversations;
  info(): Promise<ServerInfo>;
}

function failure(error: Error, c: Context): Response {
  if (error instanceof HTTPException) return c.json({ error: error.message }, error.status);
  if (!(error instanceof UsageError)) return c.json({ error: messageOf(error) }, 500);
  return c.json({ error: error.message }, error.fault === 'no_session' ? 404 : error.fault === 'locked' ? 409 : 400);
}

export function createApi({ admission, options, conversations, info }: Parts): Hono {
  const idOf = (c: Context) => checked(SessionId, c.req.param('id'));
  const conversationOf = (c: Context) => conversations.get(idOf(c));

  async function startChat(c: Context, asksByDefault: boolean) {
    const { message, sessionId, approvals = asksByDefault } = await bodyOf(c, Chat);
    const conversation = sessionId ? conversations.get(sessionId) : conversations.create();
    const { result } = await conversation.startTurn({ approvals }, (agent, signal) =>
      agent.prompt(message, { signal }),
    );
    c.header(SESSION_HEADER, conversation.id);
    return { conversation, result, isNew: !sessionId };
  }

  async function streamChat(c: Context): Promise<Response> {
    const { conversation, isNew } = await startChat(c, true);
    const notices = conversation.activity.notices.map((text): Event => ({ type: 'notice', text }));
    // Once the turn has said something, its journal exists, and that starts with the record that names the session.
    const early: Event[] = [];
    const keep = (event: Event) => early.push(event);
    await once(conversation.on('event', keep), 'event');
    conversation.off('event', keep);
    const header = isNew ? entriesOf(options, conversation).slice(0, 1) : [];
    return streamTurn(c, [...header, ...notices, ...early], conversation);
  }

  /** `use` runs in the same tick as the state is taken, so no event falls between them. */
  async function withState<T>(c: Context, use: (state: Loaded) => T): Promise<T> {
    const { after } = checked(CatchUp, c.req.query());
    const conversation = conversationOf(c);
    const isOthers = await isHeldByOther(options, conversation);
    return use(load(options, conversation, after, isOthers));
  }

  return new Hono()
    .onError(failure)
    .notFound((c) => c.json({ error: `There is no ${c.req.method} ${c.req.path}.` }, 404))
    .use(forOtherOrigins(admission.allowedOrigins), guard(admission), limitBody)
    .get('/', (c) => c.html(appHtml()))
    .get('/info', async (c) => c.json(await info()))
    .get('/tools', (c) => c.json(describeTools()))
    .post('/chat', async (c) => c.json(await (await startChat(c, false)).result))
    .post('/chat/stream', streamChat)
    .get('/sessions', async (c) => c.json(await listAll(options, conversations)))
    .post('/sessions', async (c) => {
      const { sessionId } = await bodyOf(c, NewSession);
      return c.json({ sessionId: conversations.create(sessionId).id });
    })
    .get('/sessions/:id', (c) => c.json(entriesOf(options, conversationOf(c))))
    .get('/sessions/:id/export', async (c) => c.html(await exportHtml(entriesOf(options, conversationOf(c)), options)))
    .get('/sessions/:id/state', async (c) => c.json(await withState(c, (state) => state)))
    .get('/sessions/:id/events', (c) => withState(c, (state) => streamTurn(c, [state], conversationOf(c))))
    .post('/sessions/:id/messages', async (c) => {
      await conversationOf(c).post(await bodyOf(c, Posted));
      return c.json({});
    })
    .post('/sessions/:id/messages/:held/take', (c) => {
      const message = conversationOf(c).backlog.take(Number(c.req.param('held')));
      if (!message) throw new HTTPException(409, { message: 'That message has been sent or removed already.' });
      return c.json(message);
    })
    .post('/sessions/:id/commands', async (c) => {
      const command = await bodyOf(c, SessionCommand);
      return c.json({ answer: await conversationOf(c).send(command) });
    })
    .post('/sessions/:id/approvals', async (c) => {
      const answer = await bodyOf(c, Approval);
      await conversations.working(idOf(c)).approve(answer);
      return c.json({});
    })
    .post('/sessions/:id/steer', async (c) => {
      const { message } = await bodyOf(c, Steer);
      return c.json({ taken: await conversations.working(idOf(c)).steer(message) });
    })
    .post('/sessions/:id/interrupt', async (c) => {
      await conversations.working(idOf(c)).interrupt();
      return c.json({});
    })
    .post('/sessions/:id/close', async (c) => {
      await conversations.known(idOf(c))?.close();
      return c.json({});
    })
    .route('/', changeRoutes(options))
    .route('/', batchRoutes(options));
}
