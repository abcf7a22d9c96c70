import { clip } from '../../base/wording.ts';
import type { AgentOptions } from '../../protocol/index.ts';
import { createAgent } from '../agent.ts';
import type { Attempt } from './attempt.ts';
import type { Fleet } from './fleet.ts';
import type { AttemptsPlan } from './plan.ts';

const PATCH_CHARS = 120_000;

function question({ task, verify }: AttemptsPlan, candidates: Attempt[]): string {
  const patches = candidates.map(
    ({ number, patch }) =>
      `<patch number="${number}">\n${clip(patch?.text ?? '', PATCH_CHARS / candidates.length)}\n</patch>`,
  );
  return `Several patches were written for one task. None has been applied to this folder.${verify ? ` All of them pass \`${verify}\`.` : ''} Read the code that they touch, and choose the one that solves the whole task at its cause with the least risk to anything else.

<task>
${task}
</task>

${patches.join('\n\n')}`;
}

/** Has read-only agents vote, until one candidate has a majority. With no valid vote, the shortest patch wins. */
export async function select(
  fleet: Fleet,
  options: AgentOptions,
  plan: AttemptsPlan,
  candidates: Attempt[],
): Promise<Attempt | undefined> {
  const votes = plan.votes ?? 1;
  const tally = new Map(candidates.map(({ number }) => [number, 0]));
  const outputSchema = {
    type: 'object',
    properties: { reason: { type: 'string' }, patch: { enum: [...tally.keys()] } },
    required: ['patch'],
  };
  const open = () => createAgent({ ...options, mode: 'read-only', profile: 'default', mustPatch: false, maxSteps: 50 });
  for (let n = 0; candidates.length > 1 && n < votes && Math.max(...tally.values()) <= votes / 2; n++) {
    // Models favour what they read first, so each voter gets another order.
    const rotated = candidates.map((_, i) => candidates[(i + n) % candidates.length] as Attempt);
    const result = await fleet
      .use(open, (agent) => agent.prompt(question(plan, rotated), { outputSchema }))
      .catch(() => undefined);
    const choice = Object(result?.output).patch;
    if (tally.has(choice)) tally.set(choice, (tally.get(choice) ?? 0) + 1);
  }
  const size = ({ patch }: Attempt) => patch?.text.length ?? 0;
  return candidates.toSorted((a, b) => (tally.get(b.number) ?? 0) - (tally.get(a.number) ?? 0) || size(a) - size(b))[0];
}
