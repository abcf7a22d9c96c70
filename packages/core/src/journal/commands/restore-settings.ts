import type { SessionInfo } from '../../protocol/index.ts';
import type { Frontend } from './frontend.ts';

/** Gives a newly opened agent the mode, model and effort that the user had chosen in an earlier one. */
export async function restoreSettings(
  agent: Pick<Frontend, 'send'> & { info: SessionInfo },
  { mode, provider, model, effort }: SessionInfo,
): Promise<void> {
  if (agent.info.mode !== mode) await agent.send({ type: 'set_mode', mode });
  if (agent.info.provider !== provider || agent.info.model !== model) {
    await agent.send({ type: 'set_model', provider, model });
  }
  if (effort && agent.info.effort !== effort) await agent.send({ type: 'set_effort', effort });
}
