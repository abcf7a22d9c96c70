import { movesIn, powersIn } from '../../config/demands.ts';
import { loadLayers } from '../../config/layers.ts';
import { workingFolder } from '../../config/settings.ts';
import { trust } from '../../config/trust.ts';
import type { AgentOptions } from '../../protocol/index.ts';

export interface Untrusted {
  file: string;
  demands: string[];
  /** Trusts the file as it was when it was described. */
  trust(): void;
}

export async function untrustedFiles(options: AgentOptions): Promise<Untrusted[]> {
  const env = options.env ?? process.env;
  const { layers } = await loadLayers(options, workingFolder(options), env);
  const files = new Map<string, Untrusted>();
  for (const { file = '', untrusted, config } of layers) {
    if (!untrusted) continue;
    const demands = [...(files.get(file)?.demands ?? []), ...powersIn(config, 'read-only'), ...movesIn(config)];
    files.set(file, { file, demands, trust: () => trust(env, untrusted) });
  }
  return [...files.values()];
}
