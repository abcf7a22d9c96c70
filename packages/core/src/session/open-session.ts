import { dirname } from 'node:path';
import { gitBranch } from '../base/git.ts';
import { isUnder, realPath } from '../base/paths.ts';
import { redactor } from '../base/redact.ts';
import { withModel } from '../config/endpoint.ts';
import { dataFolder, homeFolder } from '../config/folders.ts';
import { loadSettings, optionsFor, type Settings, workingFolder } from '../config/settings.ts';
import { UNKNOWN_OUTCOME } from '../journal/fold-history.ts';
import { FORMAT_VERSION } from '../journal/journal.ts';
import { findSession, latestSession, newSession } from '../journal/locate.ts';
import type { StoredSession } from '../journal/read.ts';
import { Recorder } from '../journal/recorder.ts';
import { lockFile } from '../platform/lock.ts';
import { UsageError } from '../protocol/failure.ts';
import type { AgentOptions, Entry, Event, SessionInfo } from '../protocol/index.ts';
import { connect } from '../providers/connect.ts';
import { discoverModel } from '../providers/list-models.ts';
import type { Model } from '../providers/model.ts';
import { scriptedModel } from '../providers/scripted.ts';
import type { Copy } from '../workspace/copy/copy.ts';
import { Workspace } from '../workspace/workspace.ts';
import { findSkills } from './prompt/skills.ts';

export interface SessionParts {
  info: SessionInfo;
  settings: Settings;
  model: Model;
  workspace: Workspace;
  copy?: Copy;
  /** The id of the last entry that was stored before this process opened the session. */
  openedAt: number;
  recorder: Recorder;
  unlock(): void;
  options: AgentOptions;
  firstProvider: string;
  /** The keys to redact. */
  secrets: string[];
  /** For the model, before the next prompt. */
  notes: string[];
}

export const describeModel = ({ provider, model }: Model, { endpoint }: Settings) => ({
  provider,
  model,
  contextWindow: endpoint.info.context_window,
});

/** Fills in `settings.endpoint` if the server has to be asked which model it has. */
export async function openModel(settings: Settings): Promise<Model> {
  const { problem, maxCost, layers, env } = settings;
  if (problem) throw problem;
  if (!settings.endpoint.model)
    settings.endpoint = withModel(
      settings.endpoint.provider,
      await discoverModel(settings.endpoint),
      layers,
      env,
    ).endpoint;
  const { endpoint } = settings;
  if (maxCost && !endpoint.info.price && !endpoint.row.reportsCost) {
    throw new UsageError(
      `--max-cost needs a price, and none is known for ${endpoint.model}. Give one under "model_info" in the configuration.`,
    );
  }
  const model = await connect(endpoint);
  return settings.toolFormat === 'react' ? (await import('../providers/react.ts')).reactModel(model) : model;
}

function warningsAbout({ path, damaged, header }: StoredSession, cwd: string): string[] {
  return [
    damaged.length ? `Skipped damaged lines of ${path}: ${damaged.slice(0, 10).join(', ')}.` : [],
    header.cwd === cwd ? [] : `This session works in ${header.cwd}, with that folder's trusted configuration.`,
  ].flat();
}

/** Has the environment (an active virtual one, say) and the rules mean the copy, and closes the original to edits. */
function moveInto({ translate, source, root }: Copy, settings: Settings, home: string, sealed: boolean): void {
  settings.env = Object.fromEntries(
    Object.entries(settings.env).map(([name, value]) => [name, value && translate(value)]),
  );
  for (const rules of Object.values(settings.permissions))
    rules.push(
      ...rules.map((rule) => translate(rule.replace('(~/', `(${home}/`))).filter((rule) => !rules.includes(rule)),
    );
  if (!sealed && !isUnder(root, source)) settings.permissions.deny.push(`write(${source})`);
}

/** Starts a session, or takes up a stored one where it stopped. */
export async function openSession(given: AgentOptions, send: (event: Event) => void): Promise<SessionParts> {
  const data = given.dataDir ?? dataFolder(given.env ?? process.env);
  const here = workingFolder(given);
  const { resume } = given;
  let past = resume ? (resume === true ? latestSession(data, here) : findSession(data, resume)) : undefined;
  if (past && given.fork) past = (await import('../journal/sessions.ts')).forkSession(data, past);
  const fresh = newSession(data, here, Boolean(given.copy ?? given.attempt));
  const unlock = await lockFile(
    past ?? fresh.path,
    'That session is open in another Tarn. Close it there, or add --fork to work on a copy.',
  );
  const stored = past ? (await import('../journal/read.ts')).readJournal(past) : undefined;
  const entries = stored?.entries ?? [];
  const origin = stored ? workingFolder({ cwd: stored.header.cwd }) : here;
  const options = optionsFor(origin, given);

  const last = <Type extends Entry['type']>(type: Type) =>
    entries.findLast((entry): entry is Entry & { type: Type } => entry.type === type);
  const resumed = stored && {
    cwd: origin,
    reply: last('reply'),
    profile: last('context')?.profile,
    mode: last('mode')?.mode,
  };
  const settings = await loadSettings(options, resumed);
  if (settings.problem?.fault === 'untrusted') throw settings.problem;
  const model = options.script ? scriptedModel(options.script) : await openModel(settings);
  const { mode, profile } = settings;
  const home = realPath(homeFolder(settings.env));
  const copy = options.copy && (await import('../workspace/copy/copy.ts')).createCopy(origin, home, data);
  const cwd = copy?.root ?? origin;
  if (copy) moveInto(copy, settings, home, options.copy === 'sealed');
  const redact = redactor(settings.secrets);
  const { sessionId, path } = stored ? { ...stored.header, path: stored.path } : fresh;
  const recorder = new Recorder(path, stored, redact, send);

  const header = { version: FORMAT_VERSION, sessionId, cwd, origin: copy && origin, attempt: options.attempt };
  if (!stored) recorder.record({ type: 'session', ...header, provider: model.provider, model: model.model });
  const unknown = recorder.history.openCalls.map(({ id: callId, name }) =>
    recorder.record({
      type: 'tool_result',
      callId,
      name,
      text: UNKNOWN_OUTCOME,
      headline: 'outcome unknown',
      isError: true,
      ms: 0,
    }),
  );
  const hadShellState = entries.some(
    (entry) =>
      entry.type === 'tool_result' && entry.name === 'bash' && /\[The shell is now in| as job \d/.test(entry.text),
  );

  const warnings = [...settings.ledger.warnings, ...(stored ? warningsAbout(stored, here) : [])];
  const skills = await findSkills(cwd, home, warnings);
  settings.permissions.allow.push(...skills.map(({ path }) => `read(${dirname(path)})`));
  return {
    info: {
      skills,
      sessionId,
      cwd,
      path,
      resumedAt: (unknown.at(-1) ?? entries.at(-1))?.id,
      branch: gitBranch(cwd),
      ...describeModel(model, settings),
      mode,
      profile,
      warnings,
    },
    settings,
    model,
    workspace: Object.assign(new Workspace(cwd, home, redact), { origin }),
    copy,
    openedAt: entries.at(-1)?.id ?? 0,
    recorder,
    unlock,
    options,
    firstProvider: model.provider,
    secrets: settings.secrets,
    notes: hadShellState
      ? ['The session has been resumed with a fresh shell in the workspace root. Earlier exports and jobs are gone.']
      : [],
  };
}
