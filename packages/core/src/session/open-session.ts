import { dirname } from 'node:path';
import { realPath } from '../base/paths.ts';
import { KnownKeys } from '../base/redact.ts';
import { dataFolder, homeFolder } from '../config/folders.ts';
import { loadSettings, optionsFor, workingFolder } from '../config/settings.ts';
import { FORMAT_VERSION } from '../journal/format.ts';
import { newSession, projectFolder, sessionPath } from '../journal/locate.ts';
import { followMovedFolder } from '../journal/moved-folder.ts';
import type { StoredSession } from '../journal/read.ts';
import { Recorder } from '../journal/recorder.ts';
import { takeOffer } from '../platform/handover.ts';
import { lockFile } from '../platform/lock.ts';
import { UsageError } from '../protocol/failure.ts';
import type { AgentOptions, Event } from '../protocol/index.ts';
import { findAgentFiles } from './agent-files/present.ts';
import { CurrentModel } from './current-model.ts';
import { chosenEffortIn, closeOpenCalls, journalToResume, lastUsed, notesForModel, warningsAbout } from './resume.ts';
import { Session } from './session.ts';
import { allowingOwnTools, movedIntoCopy, requireKnownTools } from './session-settings.ts';

const TAKEN = 'That session is open in another Tarn. Close it there, or add --fork to work on a copy.';

const dataOf = (options: AgentOptions) => options.dataDir ?? dataFolder(options.env ?? process.env);

/** A journal whose lock this process holds. */
interface LockedJournal {
  sessionId: string;
  path: string;
  /** Undefined for a new session. */
  stored?: StoredSession;
  /** What the session lost when another Tarn handed it over. */
  loss?: string;
  unlock(): void;
}

async function createSession(
  given: AgentOptions,
  journal: LockedJournal,
  send: (event: Event) => void,
): Promise<Session> {
  const { sessionId, path, stored, loss, unlock } = journal;
  const here = workingFolder(given);
  // A journal that is kept under this folder's name belongs here, whatever the folder was called when it began.
  const belongsHere = !stored?.header.origin && dirname(path) === projectFolder(dataOf(given), here);
  const origin = stored && !belongsHere ? workingFolder({ cwd: stored.header.cwd }) : here;
  const storedEffort = chosenEffortIn(stored);
  const options = optionsFor(origin, { ...given, effort: given.effort ?? storedEffort });
  const configured = await loadSettings(options, stored && lastUsed(stored, origin));
  if (configured.problem?.fault === 'untrusted') throw configured.problem;
  await requireKnownTools(configured, options);
  const keys = new KnownKeys(configured.secrets);
  const notify = (text: string) => send(keys.redact({ type: 'notice', text }));
  const model = await CurrentModel.open(configured, options, keys, notify);

  const home = realPath(homeFolder(configured.env));
  const copy =
    options.copy && (await (await import('../workspace/copy/copy.ts')).createCopy(origin, home, configured.data));
  const cwd = copy?.root ?? origin;
  const warnings = [...configured.ledger.warnings, ...(stored ? warningsAbout(stored, origin, here) : [])];
  if (loss) warnings.push(loss);
  const { skills, subagents, ...report } = await findAgentFiles(cwd, configured.env);
  warnings.push(...report.warnings);
  // The agent can turn a project's skill into a link, so a rule for that could come to mean any folder.
  const personalSkills = skills.filter(({ isPersonal }) => isPersonal);
  const findings = [...configured.findings, ...report.findings];
  const commands = skills
    .filter(({ isForUser }) => isForUser)
    .map(({ name, description, path, argumentHint }) => ({ name, description, path, argumentHint }));
  const agentTool = subagents.length
    ? (await import('./agent-files/subagent-tool.ts')).agentToolFor(subagents)
    : undefined;
  const placed = copy ? movedIntoCopy(configured, copy, home, options.copy === 'sealed') : configured;

  const recorder = new Recorder(path, stored, keys.redact, send);
  if (!stored) {
    recorder.record({
      type: 'session',
      version: FORMAT_VERSION,
      sessionId,
      cwd,
      origin: copy && origin,
      attempt: options.attempt,
      provider: model.model.provider,
      model: model.model.model,
    });
  }
  const resumedAt = stored && closeOpenCalls(recorder, stored);
  return new Session({
    options,
    settings: allowingOwnTools(placed, personalSkills, options),
    facts: { sessionId, cwd, path, resumedAt, skills: commands, findings, warnings },
    skills,
    agentTool,
    home,
    origin,
    copy,
    lastStoredId: stored?.entries.at(-1)?.id ?? 0,
    storedEffort,
    notes: stored ? notesForModel(stored, origin) : [],
    model,
    recorder,
    redact: keys.redact,
    redactFromNowOn: keys.addSecrets,
    unlock,
  });
}

/** If Tarn was killed during a command, what that command changed has yet to be recorded. */
async function recoverFromKill(session: Session): Promise<void> {
  const { unfinished, snapshots } = session.recorder.timeline;
  if (!unfinished || !snapshots.length) return;
  const { checkpoints } = await session.safeguards();
  await checkpoints.recover();
}

/** Starts a session, or takes up a stored one where it stopped. If that fails, nothing stays locked. */
export async function openSession(options: AgentOptions, send: (event: Event) => void): Promise<Session> {
  const data = dataOf(options);
  const here = workingFolder(options);
  followMovedFolder(data, here);
  if (options.sessionId && sessionPath(data, options.sessionId)) {
    throw new UsageError(`The session ${options.sessionId} exists. Resume it instead.`);
  }
  const past = await journalToResume(options, data, here);
  const fresh = newSession(data, here, options.sessionId);
  const path = past ?? fresh.path;
  const loss = past && (await takeOffer(past));
  const unlock = await lockFile(path, TAKEN);
  let session: Session | undefined;
  try {
    const stored = past ? (await import('../journal/read.ts')).readJournal(past) : undefined;
    const { sessionId } = stored?.header ?? fresh;
    session = await createSession(options, { sessionId, path, stored, loss, unlock }, send);
    await recoverFromKill(session);
    return session;
  } catch (error) {
    if (session) await session.close();
    else unlock();
    throw error;
  }
}
