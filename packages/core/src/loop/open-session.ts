import { withModel } from '../config/endpoint.ts';
import { dataFolder, homeFolder } from '../config/folders.ts';
import { loadSettings, type Settings, workingFolder } from '../config/settings.ts';
import { gitBranch } from '../files/git.ts';
import { Workspace } from '../files/workspace.ts';
import { UNKNOWN_OUTCOME } from '../journal/fold-history.ts';
import { FORMAT_VERSION } from '../journal/journal.ts';
import { findSession, latestSession, newSession } from '../journal/locate.ts';
import { lockSession } from '../journal/lock.ts';
import type { StoredSession } from '../journal/read.ts';
import { redactor } from '../policy/redact.ts';
import { UsageError } from '../protocol/failure.ts';
import type { AgentOptions, Event, SessionInfo } from '../protocol/index.ts';
import { connect } from '../providers/connect.ts';
import { discoverModel } from '../providers/list-models.ts';
import type { Model } from '../providers/model.ts';
import { scriptedModel } from '../providers/scripted.ts';
import { TOOLS } from '../tools/profiles.ts';
import { schemaOf } from '../tools/tool.ts';
import { Recorder } from './recorder.ts';
import { systemPrompt } from './system-prompt.ts';

export interface SessionParts {
  info: SessionInfo;
  settings: Settings;
  model: Model;
  workspace: Workspace;
  recorder: Recorder;
  unlock(): void;
  options: AgentOptions;
  firstProvider: string;
  /** The keys to redact. */
  secrets: string[];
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
  return connect(endpoint);
}

function warningsAbout({ path, damaged, header }: StoredSession, cwd: string): string[] {
  return [
    damaged.length ? `Skipped damaged lines of ${path}: ${damaged.slice(0, 10).join(', ')}.` : [],
    header.cwd === cwd ? [] : `This session works in ${header.cwd}.`,
  ].flat();
}

/** Starts a session, or takes up a stored one where it stopped. */
export async function openSession(options: AgentOptions, send: (event: Event) => void): Promise<SessionParts> {
  const data = dataFolder(options.env ?? process.env);
  const here = workingFolder(options);
  const { resume } = options;
  const past = resume && (resume === true ? latestSession(data, here) : findSession(data, resume));
  const fresh = newSession(data, here);
  const unlock = await lockSession(past ?? fresh.path);
  const stored = past ? (await import('../journal/read.ts')).readJournal(past) : undefined;
  const cwd = stored ? workingFolder({ cwd: stored.header.cwd }) : here;
  const lastReply = stored?.entries.findLast((entry) => entry.type === 'reply');
  const lastContext = stored?.entries.findLast((entry) => entry.type === 'context');

  const settings = await loadSettings(options, lastReply);
  const model = options.script ? scriptedModel(options.script) : await openModel(settings);
  const { env, mode, profile } = settings;
  const redact = redactor(settings.secrets);
  const { sessionId, path } = stored ? { ...stored.header, path: stored.path } : fresh;
  const recorder = new Recorder(path, stored, redact, send);

  if (!stored) recorder.record({ type: 'session', version: FORMAT_VERSION, sessionId, cwd });
  for (const { id: callId, name } of recorder.history.openCalls) {
    const output = { text: UNKNOWN_OUTCOME, headline: 'outcome unknown', isError: true };
    recorder.record({ type: 'tool_result', callId, name, ...output, ms: 0 });
  }
  // A resumed session keeps its stored prompt and tools, so that the provider's cache and reasoning stay valid.
  if (lastContext?.profile !== profile) {
    recorder.record({
      type: 'context',
      profile,
      system: systemPrompt(profile, cwd, env),
      tools: TOOLS[profile].map(schemaOf),
    });
  }

  const warnings = [...settings.ledger.warnings, ...(stored ? warningsAbout(stored, here) : [])];
  return {
    info: { sessionId, cwd, path, branch: gitBranch(cwd), ...describeModel(model, settings), mode, profile, warnings },
    settings,
    model,
    workspace: new Workspace(cwd, homeFolder(env), redact),
    recorder,
    unlock,
    options,
    firstProvider: model.provider,
    secrets: settings.secrets,
  };
}
