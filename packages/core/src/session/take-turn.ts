// What surrounds the loop in every turn: the start of the request before it, and the result after it.
import { describeSandbox } from '../exec/sandbox/words.ts';
import { rememberFolder } from '../journal/moved-folder.ts';
import { type AnswerCheck, failed, INTERRUPTED, runTurn } from '../loop/run-turn.ts';
import type { Ending, Turn } from '../loop/turn.ts';
import { messageOf } from '../protocol/failure.ts';
import type { Result } from '../protocol/index.ts';
import { offeredTo } from '../tools/profiles.ts';
import { schemaOf } from '../tools/tool.ts';
import { mayHaveAgentFiles, placesFor } from './agent-files/present.ts';
import type { Skill } from './agent-files/types.ts';
import { systemPrompt } from './prompt/system-prompt.ts';
import type { Session } from './session.ts';
import { WarmUp } from './warm-up.ts';

const MUST_PATCH =
  'The task is not finished: it requires a change to something other than tests, and there is none yet.';

let turnsTaken = 0;

const namesOf = (tools: { name: string }[]) => tools.map(({ name }) => name).join();

async function skillsForModel({ opening, settings, safeguards }: Session): Promise<Skill[]> {
  const offered = opening.skills.filter(({ isForModel }) => isForModel);
  const { deny, ask } = settings.permissions;
  if (!offered.length || deny.length + ask.length === 0) return offered;
  const { gate } = await safeguards();
  return offered.filter(({ name, path }) => !gate.restrictsTool(`skill:${name}`) && !gate.restrictsReading(path));
}

async function writeSystemPrompt(session: Session): Promise<string> {
  const { settings } = session;
  const { cwd } = session.opening.facts;
  const hasInstructions = settings.profile !== 'research' && mayHaveAgentFiles(placesFor(cwd, settings.env));
  const instructions = hasInstructions ? await (await session.briefing()).atStart() : [];
  const servers = await session.toolbox.mcp;
  instructions.push(...(servers?.instructions() ?? []));
  const sandbox = describeSandbox(session.info.mode, settings.env, cwd);
  return systemPrompt({ settings, cwd, sandbox, instructions, skills: await skillsForModel(session) });
}

/** A resumed session keeps its stored prompt and tools if it can, so that the provider's cache and reasoning stay valid. */
export async function prepareContext(session: Session, { history, context, model }: Turn): Promise<void> {
  const { profile, maxSteps, systemPrompt: own = '', appendSystemPrompt: appended = '' } = session.settings;
  const understood = await session.toolbox.fix(context.signal);
  const tools = offeredTo(model.model, understood);
  // The tools for a model without preferences serve every model.
  const goodLists = [tools, offeredTo('', understood)].map(namesOf);
  // The stored prompt has keys hidden.
  const wanted = session.workspace.redact({ own, appended });
  const hasUsersWords = history.system.startsWith(wanted.own) && history.system.endsWith(wanted.appended);
  if (history.profile !== profile || !goodLists.includes(namesOf(history.tools)) || !hasUsersWords) {
    const system = await writeSystemPrompt(session);
    session.record({ type: 'context', profile, maxSteps, system, tools: tools.map(schemaOf) });
  }
  session.informModel();
}

/** What `--must-patch` and the user's hooks have against an answer. */
async function usersObjection(
  session: Session,
  { context }: Turn,
  answer: string,
  wasSentBack: boolean,
): Promise<string | undefined> {
  if (session.opening.options.mustPatch) {
    const { patchInPieces } = await import('./deliver.ts');
    const { changesSource } = await patchInPieces(session);
    if (!changesSource) return MUST_PATCH;
  }
  if (!session.settings.hooks.turn_end.length) return undefined;
  const { hooks } = await session.safeguards();
  const { objection: feedback } = await hooks.at({ event: 'turn_end', answer, wasSentBack }, context);
  if (!feedback || context.signal.aborted) return undefined;
  return `You cannot stop yet. A hook of the user's says:\n${feedback}`;
}

/** Runs the loop until the model gives an answer that passes `firstCheck` and the user's own checks. */
export async function runLoop(session: Session, turn: Turn, firstCheck?: AnswerCheck): Promise<Ending> {
  let wasSentBack = false;
  const objectTo: AnswerCheck = async (answer) => {
    const firstObjection = await firstCheck?.(answer);
    if (firstObjection) return firstObjection;
    const objection = await usersObjection(session, turn, answer, wasSentBack);
    wasSentBack = true;
    return objection;
  };
  const warmUp = new WarmUp(session, turn);
  turn.expectCall = (name, isStreaming) => warmUp.expectCall(name, isStreaming);
  turn.expectAnswer = (mayBeAnswer) => warmUp.expectAnswer(mayBeAnswer);
  try {
    return await runTurn(turn, objectTo);
  } finally {
    await warmUp.stop();
  }
}

function recordResult(session: Session, { sessionId, tally }: Turn, { status, text, ...more }: Ending): Result {
  const { steps, denied } = tally;
  // With nobody there to ask, a denial must never pass for success.
  const isBlocked = status === 'done' && denied.length > 0 && !session.opening.options.approvals;
  const result: Result = {
    type: 'result',
    status: isBlocked ? 'blocked' : status,
    text,
    sessionId,
    steps,
    ...session.budget.takeUnreported(),
    denied,
    ...more,
  };
  try {
    session.record(result);
  } catch {
    // Only this last line is missing from the journal, or else the result already says what is wrong.
  }
  return session.workspace.redact(result);
}

/** A script that asked for a file must not take its absence for success. */
async function withRequestedFiles(session: Session, result: Result): Promise<Result> {
  const { trajectoryFile, patchPath } = session.opening.options;
  if (!trajectoryFile && !patchPath) return result;
  try {
    const { writeFiles } = await import('./deliver.ts');
    await writeFiles(session);
    return result;
  } catch (error) {
    return { ...result, status: 'failed', text: `${result.text}\nA file could not be written: ${messageOf(error)}` };
  }
}

/** Interrupts the running turn once its time is up. `conclude` stops the clock, and gives the turn's true ending. */
function startTimeLimit(session: Session, tag: string): { conclude(ending: Ending): Ending } {
  const { timeout } = session.settings;
  let isUp = false;
  function stopTurn(): void {
    isUp = true;
    session.interrupt(tag);
  }
  const timer = timeout && setTimeout(stopTurn, timeout * 1000);
  return {
    conclude(ending) {
      clearTimeout(timer);
      if (!isUp || ending.status !== 'interrupted') return ending;
      const stopped = `Stopped at the limit of ${timeout} s (--timeout).`;
      // A run of attempts has more to say, such as that its patch was applied.
      return { ...ending, status: 'limit', text: ending === INTERRUPTED ? stopped : `${stopped}\n${ending.text}` };
    },
  };
}

/** Runs `body` as the session's next turn. Whatever it does or throws, the turn ends in a result. */
export function takeTurn(
  session: Session,
  body: (turn: Turn) => Promise<Ending>,
  tag = `turn ${++turnsTaken}`,
): Promise<Result> {
  return session.enqueue(async (turn) => {
    const timeLimit = startTimeLimit(session, tag);
    let ending: Ending;
    try {
      await prepareContext(session, turn);
      ending = await body(turn);
    } catch (error) {
      ending = turn.context.signal.aborted ? INTERRUPTED : failed(error, turn.tally.steps);
    }
    ending = timeLimit.conclude(ending);
    const notify = (error: unknown) => turn.emit({ type: 'notice', text: messageOf(error) });
    session.loadedSafeguards?.gate.secrecy.endTurn();
    await session.loadedSafeguards?.checkpoints.endTurn().catch(notify);
    try {
      rememberFolder(session.settings.data, session.opening.origin);
    } catch (error) {
      notify(error);
    }
    return withRequestedFiles(session, recordResult(session, turn, ending));
  }, tag);
}
