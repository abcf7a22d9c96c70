// What a sandbox is given so that it can reach the network, or is kept from it.
import type { Env } from '../../base/env.ts';
import type { Grants } from './plan.ts';

const PROXIES = /^(https?|all)_proxy$/i;
const NO_NETWORK =
  /Network is unreachable|ENETUNREACH|EAI_AGAIN|ENOTFOUND|ECONNREFUSED|Could not resolve|Couldn't (resolve|connect)|name resolution|Name or service not known|Connection refused|Failed to connect|dial tcp/i;

export interface NetworkSetup {
  /** Variables to leave out, and to add. */
  dropped: string[];
  variables: Record<string, string>;
  /** Words that run inside the sandbox, with the supervisor's command line after them. */
  startUp: string[];
  /** What the model should know after a command. */
  explain(output: string): string | undefined;
}

export function networkSetup(env: Env, grants: Grants): NetworkSetup {
  if (grants.network) return { dropped: [], variables: {}, startUp: [], explain: () => undefined };
  return {
    dropped: Object.keys(env).filter((name) => PROXIES.test(name)),
    variables: {},
    startUp: [],
    explain: (output) =>
      NO_NETWORK.test(output)
        ? 'The sandbox has no network, and reaches only servers that were started in it. If the task requires it, run it again with needs: "network", which asks the user.'
        : undefined,
  };
}
