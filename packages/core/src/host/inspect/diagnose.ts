import { execFileSync } from 'node:child_process';
import { accessSync, constants, mkdirSync } from 'node:fs';
import type { Env } from '../../base/env.ts';
import { isUnder, realPath } from '../../base/paths.ts';
import { redactor } from '../../base/redact.ts';
import { dataFolder, homeFolder } from '../../config/folders.ts';
import { loadSettings, type Settings, workingFolder } from '../../config/settings.ts';
import { detectSandbox } from '../../exec/sandbox/detect.ts';
import { Shell } from '../../exec/shell/shell.ts';
import { describeFindings } from '../../journal/describe-findings.ts';
import { messageOf } from '../../protocol/failure.ts';
import type { AgentOptions } from '../../protocol/index.ts';
import { advise } from '../../providers/advice.ts';
import { ProviderError } from '../../providers/errors.ts';
import { proxyFor } from '../../providers/http.ts';
import { listModels } from '../../providers/list-models.ts';
import { findAgentFiles } from '../../session/agent-files/present.ts';
import { requireKnownTools } from '../../session/session-settings.ts';
import { nestedFindings } from './nested-files.ts';

export interface Check {
  name: string;
  /** `warn` means that Tarn works without it. */
  state: 'ok' | 'warn' | 'fail';
  detail: string;
}

async function check(name: string, ifBroken: Check['state'], probe: () => Promise<string> | string): Promise<Check> {
  try {
    return { name, state: 'ok', detail: await probe() };
  } catch (error) {
    return { name, state: ifBroken, detail: messageOf(error) };
  }
}

/** Runs a command just as the agent would. */
async function viaShell(env: Env, command: string, tty = false): Promise<string> {
  const shell = new Shell('/', env);
  try {
    const { job } = await shell.start(command, { tty });
    const code = await job.process.exited;
    if (code) throw new Error(job.output.take(true) || `${command} failed`);
    return job.output.take(true);
  } finally {
    await shell.close();
  }
}

async function reachProvider({ endpoint, problem }: Settings): Promise<string> {
  if (problem) throw problem;
  const { provider, model, baseUrl } = endpoint;
  const proxy = proxyFor(baseUrl);
  const where = `${provider} answers at ${baseUrl}${proxy && ` through ${new URL(proxy).host}`}`;
  try {
    const models = await listModels(endpoint, true);
    if (!model) return `${where}, with ${models[0] ?? 'no model loaded'}`;
    return models.includes(model) ? `${where}, and lists ${model}` : `${where}, but does not list ${model}`;
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    if (error.kind === 'route') return `${where}, but has no list of models to check the key against`;
    throw await advise(endpoint, error);
  }
}

/** What is loaded from the files for agents, what waits for trust, and what Tarn does not support. */
async function checkAgentFiles(settings: Settings, cwd: string): Promise<Check[]> {
  const { findings } = await findAgentFiles(cwd, settings.env);
  const known = [...settings.findings, ...findings];
  // A whole home folder is too large to walk.
  const nested = isUnder(realPath(homeFolder(settings.env)), cwd)
    ? []
    : await nestedFindings(cwd, known).catch(() => []);
  return describeFindings([...known, ...nested], cwd).map(({ state, heading, lines }) => ({
    name: heading,
    state: state === 'loaded' ? 'ok' : 'warn',
    detail: lines.join('\n'),
  }));
}

/** Tries each thing that a run depends on. It asks the provider only for its list of models, which is free. */
export async function diagnose(options: AgentOptions): Promise<Check[]> {
  const env = options.env ?? process.env;
  let settings: Settings | undefined;
  const configuration = await check('configuration', 'fail', async () => {
    settings = await loadSettings(options);
    await requireKnownTools(settings, options);
    return settings.ledger.warnings.join('\n') || 'loads';
  });
  if (configuration.state === 'ok' && settings?.ledger.warnings.length) configuration.state = 'warn';
  const loaded = settings;
  const checks = await Promise.all([
    check('node', 'fail', () => process.version),
    check('bash', 'fail', () => viaShell(env, 'echo "$BASH_VERSION"')),
    check('terminal', 'warn', () => viaShell(env, 'test -t 0 && echo "node-pty works"', true)),
    check('ripgrep', 'fail', async () => {
      const { rgPath } = await import('@vscode/ripgrep');
      return execFileSync(rgPath, ['--version'], { encoding: 'utf8' }).split('\n')[0] ?? '';
    }),
    check('sandbox', 'warn', async () => {
      const { mechanism, problem, fix } = await detectSandbox(env, workingFolder(options));
      if (!mechanism)
        throw new Error(
          `${problem}. Until then, commands that do more than read need approval.${fix ? `\nTo fix it: ${fix}` : ''}`,
        );
      return `${mechanism.name} works`;
    }),
    check('git', 'warn', () => viaShell(env, 'git --version')),
    check('sessions', 'fail', () => {
      mkdirSync(dataFolder(env), { recursive: true, mode: 0o700 });
      accessSync(dataFolder(env), constants.W_OK);
      return dataFolder(env);
    }),
    configuration,
    ...(loaded ? [check('provider', 'fail', () => reachProvider(loaded))] : []),
  ]);
  if (loaded) checks.push(...(await checkAgentFiles(loaded, workingFolder(options))));
  return redactor(loaded?.secrets ?? [])(checks);
}
