import { successorOf } from '../config/catalog.ts';
import type { Endpoint } from '../config/endpoint-type.ts';
import { keyVariables } from '../config/services.ts';
import { ProviderError } from './errors.ts';
import { listModels } from './list-models.ts';

const SUGGESTIONS = 5;

function sharedStart(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** The provider's usual model if it has that, and otherwise those whose names are most like the one asked for. */
async function workingModels(endpoint: Endpoint): Promise<string[]> {
  const { provider, row, model } = endpoint;
  const listed = (await listModels(endpoint).catch(() => [])).filter((id) => id !== model);
  const usual = successorOf(provider, model) ?? row.model;
  if (usual && usual !== model && (!listed.length || listed.includes(usual))) return [usual];
  return listed.sort((a, b) => sharedStart(b, model) - sharedStart(a, model)).slice(0, SUGGESTIONS);
}

async function modelAdvice(endpoint: Endpoint): Promise<string> {
  const { provider, model, row } = endpoint;
  if (row.namesDeployments) return `${provider} has no deployment "${model}". Give --model the name of one of yours.`;
  const models = await workingModels(endpoint);
  const suggestion = models.length ? `Try --model ${models.join(' or ')}` : 'Choose another with --model';
  return `${provider} does not serve "${model}". ${suggestion}.`;
}

async function nextStep(endpoint: Endpoint, { kind, facts }: ProviderError): Promise<string | undefined> {
  const { provider, baseUrl, api, apiKey, model, row } = endpoint;
  if (facts.overAllowance) {
    const remedy = kind === 'overflow' ? 'Send less, raise' : 'Raise';
    return `Your ${provider} account's limits for ${model} rule this request out, so Tarn does not wait. ${remedy} the limits, or choose another model.`;
  }
  if (facts.blames?.includes('tools')) return 'For a model without tool calling, use --tool-format react.';
  switch (kind) {
    case 'auth':
      return `${apiKey ? 'Check the key' : 'No key was sent; set one'} (${keyVariables(provider)[0]}). \`tarn show-config\` says where it comes from.`;
    case 'model':
      return modelAdvice(endpoint);
    case 'route':
      return api === 'responses'
        ? `If ${baseUrl} speaks only Chat Completions, use --provider openai_compatible.`
        : `Check the base URL, ${baseUrl}; most end in /v1.`;
    case 'unreachable':
      return `Check that a server is running at ${baseUrl}.`;
    case 'overflow': {
      const remedy = row.keyless ? 'start the server with a larger context' : 'use a larger window';
      return `The request does not fit the model's context window. Send less, or ${remedy}.`;
    }
    default:
      return undefined;
  }
}

/** The error, with what the user can do about it. */
export async function advise(endpoint: Endpoint, error: ProviderError): Promise<ProviderError> {
  const step = await nextStep(endpoint, error);
  return step ? new ProviderError(error.kind, `${error.message}\n${step}`, error.facts) : error;
}
