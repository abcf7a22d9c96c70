import { loadSettings, workingFolder } from '../config/settings.ts';
import { detectSandbox } from '../exec/sandbox/detect.ts';
import { UsageError } from '../protocol/failure.ts';
import type { AgentOptions } from '../protocol/index.ts';

/** For work with nobody to ask. Throws if every build and test would be denied, before any money is spent on it. */
export async function requireCommands(options: AgentOptions): Promise<void> {
  const { problem, fix } = await detectSandbox(options.env ?? process.env, workingFolder(options));
  if (!problem) return;
  const { mode, permissions } = await loadSettings(options);
  const allowsSomeCommand = permissions.allow.some((rule) => /^run\(/i.test(rule));
  if (mode === 'full' || mode === 'read-only' || allowsSomeCommand) return;
  const ways = [
    ...(fix ? [`get a sandbox: ${fix}`] : []),
    `allow the commands that the work needs, as with --allow 'run(npm test)'`,
    'in a container or on a machine that you can throw away, use --mode full',
  ];
  throw new UsageError(
    `No command could run, since nobody is there to approve it and ${problem}. You can:\n${ways.map((way) => `  - ${way}`).join('\n')}`,
  );
}
