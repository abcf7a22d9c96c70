import { redactor } from '../../base/redact.ts';
import { userConfigFile } from '../../config/folders.ts';
import type { Edit } from '../../config/save.ts';
import { PROVIDERS } from '../../config/services.ts';
import { loadSettings } from '../../config/settings.ts';
import { messageOf } from '../../protocol/failure.ts';
import type { AgentOptions } from '../../protocol/index.ts';
import { ProviderError } from '../../providers/errors.ts';
import { listModels } from '../../providers/list-models.ts';

export interface ProviderChoice {
  provider: string;
  apiKey?: string;
  baseUrl?: string;
  model?: string;
}

export const describeProviders = () =>
  Object.entries(PROVIDERS).map(([name, { baseUrl, model, keyless = false }]) => ({ name, baseUrl, model, keyless }));

/** The models that a provider offers with this key and address. Throws if it cannot be reached or refuses the key. */
export async function checkProvider(options: AgentOptions, choice: ProviderChoice): Promise<string[]> {
  const { endpoint, problem, secrets } = await loadSettings({
    ...options,
    apiKey: undefined,
    baseUrl: undefined,
    ...choice,
  });
  if (problem) throw problem;
  return listModels(endpoint, true).catch((error) => {
    // A service without a list of models may still work.
    if (error instanceof ProviderError && error.kind === 'route' && !endpoint.row.keyless) return [];
    throw new Error(redactor(secrets)(messageOf(error)));
  });
}

/** Makes the choice the user's default, and returns the file that now holds it. */
export async function saveProvider({ env = process.env }: AgentOptions, choice: ProviderChoice): Promise<string> {
  const fields = Object.entries({ api_key: choice.apiKey, base_url: choice.baseUrl, model: choice.model });
  const edits = fields.flatMap(([key, value]): Edit[] =>
    value ? [[['model_providers', choice.provider, key], value]] : [],
  );
  const { editJsonFile } = await import('../../config/save.ts');
  await editJsonFile(userConfigFile(env), () => [[['default_provider'], choice.provider], ...edits]);
  return userConfigFile(env);
}
