import type { Endpoint } from '../config/endpoint-type.ts';
import { keyVariables } from '../config/services.ts';
import type { ProviderError } from './errors.ts';
import { listModels } from './list-models.ts';

async function workingModels(endpoint: Endpoint): Promise<string[]> {
  const { row, model } = endpoint;
  const listed = (await listModels(endpoint).catch(() => [])).filter((id) => id !== model);
  const standard = row.model && row.model !== model && (!listed.length || listed.includes(row.model));
  return standard && row.model ? [row.model] : listed.slice(0, 5);
}

async function nextStep(endpoint: Endpoint, error: ProviderError): Promise<string> {
  const { provider, baseUrl, api, model, apiKey } = endpoint;
  switch (error.kind) {
    case 'auth':
      return `${apiKey ? 'Check the key' : 'No key was sent; set one'} (${keyVariables(provider)[0]}). \`tarn show-config\` says where it comes from.`;
    case 'model': {
      const [first, ...others] = await workingModels(endpoint);
      const suggestion = first
        ? `Try --model ${first}${others.map((id) => ` or ${id}`).join('')}`
        : 'Choose another with --model';
      return `${provider} does not serve "${model}". ${suggestion}.`;
    }
    case 'route':
      return api === 'responses'
        ? `If ${baseUrl} speaks only Chat Completions, use --provider openai_compatible.`
        : `Check the base URL, ${baseUrl}; most end in /v1.`;
    case 'unreachable':
      return `Check that a server is running at ${baseUrl}.`;
    case 'overflow':
      return "The request does not fit the model's context window. Send less, or use a larger window.";
    case 'transient':
    case 'invalid':
    case 'fatal':
      return '';
  }
}

/** Adds to an error what the user can do about it. */
export async function advise(endpoint: Endpoint, error: ProviderError): Promise<ProviderError> {
  const step = await nextStep(endpoint, error);
  if (step) error.message += `\n${step}`;
  return error;
}
