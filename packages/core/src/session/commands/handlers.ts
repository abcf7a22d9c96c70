import type { Answers, Command, CommandOf, CommandType } from '../../protocol/index.ts';
import type { Session } from '../session.ts';
import { prepare } from './prepare.ts';
import { prompt, steer } from './prompt.ts';
import { runCommand } from './run-command.ts';

/** The worker itself opens and closes the session. */
type Handled = Exclude<CommandType, 'open' | 'close'>;

// biome-ignore lint/suspicious/noConfusingVoidType: a command with no answer has a handler that returns nothing
type Returned<Type extends Handled> = Answers[Type] extends undefined ? void : Answers[Type];
type Handler<Type extends Handled> = (
  session: Session,
  command: CommandOf<Type>,
) => Returned<Type> | Promise<Returned<Type>>;

// A run of one prompt needs none of these, so they load on first use.
const reports = () => import('./reports.ts');
const conversation = () => import('./conversation.ts');

/** The compiler demands a handler for each command in the protocol's table. */
const HANDLERS: { [Type in Handled]: Handler<Type> } = {
  prompt,
  prepare,
  attempts: async (session, command) => (await import('../attempts/attempts.ts')).attempts(session, command),
  steer,
  interrupt: (session, { tag }) => session.interrupt(tag),
  approve: (session, answer) => session.questions.answer(answer),
  host_result: (session, result) => session.toolbox.takeHostResult(result),
  run_command: runCommand,

  set_mode: (session, { mode }) => session.setMode(mode),
  set_model: (session, command) => session.setModel(command),
  set_effort: (session, { effort }) => session.setEffort(effort),
  rename: async (session, command) => (await conversation()).rename(session, command),
  compact: async (session, command) => (await conversation()).compactNow(session, command),
  undo: async (session, command) => (await import('./changes.ts')).undoChanges(session, command),
  revert: async (session, command) => (await import('./revert.ts')).revert(session, command),
  review: async (session, command) => (await import('./review.ts')).review(session, command),
  rewind: async (session, command) => (await conversation()).rewind(session, command),

  info: (session) => session.infoWithSandbox(),
  models: async (session) => (await import('../model-choices.ts')).modelChoices(session.opening.model.settings),
  entries: async (session) => (await conversation()).entriesOf(session),
  context: async (session) => (await reports()).measureContext(session),
  diff: async (session, command) => (await import('./diff.ts')).diff(session, command),
  jobs: async (session, command) => (await reports()).jobs(session, command),
  mcp: async (session) => (await reports()).mcpStatus(session),
  sessions: async (session, command) => (await conversation()).storedSessions(session, command),
  complete_path: async ({ workspace }, { query }) =>
    (await import('../../workspace/search/complete.ts')).completePath(workspace, query),

  hold({ budget }, { ms, spent }) {
    budget.holdFor(ms);
    if (spent) budget.charge(Number.POSITIVE_INFINITY);
  },
  charge: ({ budget }, { usd }) => budget.charge(usd),
  patch: async (session) => (await import('../deliver.ts')).patchOf(session),
  check: async (session, command) => (await import('./check.ts')).check(session, command),
  adopt: async (session, command) => (await import('../attempts/adopt.ts')).adopt(session, command),
  replay: async (session, command) => (await import('../replay/replay.ts')).replay(session, command),
};

export async function handle(
  session: Session,
  command: Extract<Command, { type: Handled }>,
): Promise<Answers[Handled]> {
  // The table pairs each command with its own handler, which the compiler cannot follow through a lookup.
  const handler = HANDLERS[command.type] as (session: Session, command: Command) => Answers[Handled];
  return handler(session, command);
}
