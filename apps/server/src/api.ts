import { type AgentOptions, AT_REST, type Entry, type Event, messageOf, UsageError } from '@tarn/core';
import { describeTools } from '@tarn/core/inspect';
import { listSessions, readOwnEntries, readSession } from '@tarn/core/sessions';
import { type Context, Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { changeRoutes } from './changes.ts';
import { type Conversations, FOR_APP } from './conversations.ts';
import { type Listed, SESSION_HEADER, type ServerInfo, type State } from './feed.ts';
import { forOtherOrigins, guard } from './guard.ts';
import { appHtml, exportHtml } from './html.ts';
import {
  Approval,
  Attempts,
  bodyOf,
  CatchUp,
  Chat,
  checked,
  limitBody,
  SessionCommand,
  SessionId,
  Steer,
} from './requests.ts';
import { streamTurn } from './stream.ts';

interface Parts {
  token: string;
  allowedOrigins: string[];
  options: AgentOptions;
  conversations: Conversations;
  info(): Promise<ServerInfo>;
}

function failure(error: Error, c: Context): Response {
  if (error instanceof HTTPException) return c.json({ error: error.message }, error.status);
  if (!(error instanceof UsageError)) return c.json({ error: messageOf(error) }, 500);
  return c.json({ error: error.message }, error.fault === 'no_session' ? 404 : error.fault === 'locked' ? 409 : 400);
}

export function createApi({ token, allowedOrigins, options, conversations, info }: Parts): Hono {
  const idOf = (c: Context) => checked(SessionId, c.req.param('id'));

  /** A session that has only just been opened has no file yet. */
  function entriesOf(id: string, read: typeof readOwnEntries = readSession): Entry[] {
    try {
      return read(options, id);
    } catch (error) {
      if (error instanceof UsageError && conversations.get(id)) return [];
      throw error;
    }
  }

  function stateOf(id: string, { after, journal: followed }: { after: number; journal?: string }): State {
    const conversation = conversations.get(id);
    // The events of an open session continue its own entries, and never an attempt's.
    const entries = entriesOf(id, conversation ? readOwnEntries : readSession);
    const [header] = entries;
    const journal = header?.type === 'session' ? header.sessionId : id;
    const startsAfresh = followed !== undefined && followed !== journal;
    return {
      type: 'state',
      journal,
      entries: startsAfresh ? entries : entries.filter((entry) => entry.id > after),
      activity: conversation?.activity ?? AT_REST,
    };
  }

  async function begin(c: Context, asksByDefault: boolean) {
    const { message, sessionId, approvals = asksByDefault, frameMs } = await bodyOf(c, Chat);
    const turn = await conversations.begin(sessionId ?? undefined, { approvals, frameMs }, (each) =>
      each.prompt(message),
    );
    c.header(SESSION_HEADER, turn.conversation.id);
    return { ...turn, isNew: !sessionId };
  }

  return new Hono()
    .onError(failure)
    .notFound((c) => c.json({ error: `There is no ${c.req.method} ${c.req.path}.` }, 404))
    .use(forOtherOrigins(allowedOrigins), guard(token, allowedOrigins), limitBody)
    .get('/', (c) => c.html(appHtml()))
    .get('/info', async (c) => c.json(await info()))
    .get('/tools', (c) => c.json(describeTools()))
    .post('/chat', async (c) => c.json(await (await begin(c, false)).result))
    .post('/chat/stream', async (c) => {
      const { conversation, isNew } = await begin(c, true);
      const notices = conversation.activity.notices.map((text): Event => ({ type: 'notice', text }));
      // Once the turn has said something, its journal exists, and that starts with the record that names the session.
      const early: Event[] = [];
      const keep = (event: Event) => early.push(event);
      await new Promise((resolve) => conversation.agent.on('event', keep).once('event', resolve));
      conversation.agent.off('event', keep);
      const header = isNew ? entriesOf(conversation.id).slice(0, 1) : [];
      return streamTurn(c, [...header, ...notices, ...early], conversation);
    })
    .get('/sessions', (c) =>
      c.json(
        listSessions(options, true).map(
          (session): Listed => ({ ...session, state: conversations.get(session.sessionId)?.state ?? 'closed' }),
        ),
      ),
    )
    .post('/sessions', async (c) => c.json({ sessionId: await conversations.create() }))
    .get('/sessions/:id', (c) => c.json(entriesOf(idOf(c))))
    .get('/sessions/:id/export', async (c) => c.html(await exportHtml(entriesOf(idOf(c)), options)))
    .route('/', changeRoutes(options))
    .get('/sessions/:id/events', (c) => {
      const state = stateOf(idOf(c), checked(CatchUp, c.req.query()));
      return streamTurn(c, [state], conversations.get(idOf(c)));
    })
    .post('/sessions/:id/commands', async (c) => {
      const command = await bodyOf(c, SessionCommand);
      return c.json({ answer: await conversations.send(idOf(c), command) });
    })
    .post('/sessions/:id/attempts', async (c) => {
      const request = await bodyOf(c, Attempts);
      const { conversation } = await conversations.begin(idOf(c), FOR_APP, (each) => each.runAttempts(request));
      return streamTurn(c, [], conversation);
    })
    .post('/sessions/:id/approvals', async (c) => {
      const answer = await bodyOf(c, Approval);
      await conversations.working(idOf(c)).approve(answer);
      return c.json({});
    })
    .post('/sessions/:id/steer', async (c) => {
      const { message } = await bodyOf(c, Steer);
      return c.json({ taken: await conversations.working(idOf(c)).agent.steer(message) });
    })
    .post('/sessions/:id/interrupt', async (c) => {
      await conversations.working(idOf(c)).interrupt();
      return c.json({});
    })
    .post('/sessions/:id/close', async (c) => {
      await conversations.close(idOf(c));
      return c.json({});
    });
}
