import type { Env } from '../../base/env.ts';
import { redactor, type Secret } from '../../base/redact.ts';
import type { Settings } from '../../config/settings.ts';
import { withoutKeys } from '../../config/without-keys.ts';
import { findSecrets } from '../../workspace/secrets/find.ts';
import { vendorTokensIn } from '../../workspace/secrets/scanner.ts';
import { isSecretVariable } from '../../workspace/secrets/variables.ts';

const PROXIES = /^(https?|all)_proxy$/i;

export interface SecretVariables {
  /** Those that a command gets only with leave. Providers' keys are not among them, since no command gets those. */
  names: string[];
  /** The passwords in those that stay, such as a registry's address. */
  passedOn: Secret[];
  /** The passwords and tokens in those that are withheld. */
  withheld: Secret[];
}

export function sortVariables({ env, secrets }: Settings): SecretVariables {
  const found: SecretVariables = { names: [], passedOn: [], withheld: [] };
  for (const [name, value] of Object.entries(withoutKeys(env, redactor(secrets)))) {
    const distinctive = findSecrets(`${name}=${value}`, 'settings').filter(({ isDistinctive }) => isDistinctive);
    if (isSecretVariable(name, value) || vendorTokensIn(value).length) {
      found.names.push(name);
      found.withheld.push(...distinctive);
    } else {
      found.passedOn.push(...findSecrets(value, 'code'), ...distinctive);
    }
  }
  return found;
}

/** The user's own proxy is out of reach of a command that has no network. */
export const proxyVariables = (env: Env): string[] => Object.keys(env).filter((name) => PROXIES.test(name));
