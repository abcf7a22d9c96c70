// What becomes of a file that Tarn merely found, until the user trusts it.
import { count, oneLine } from '../base/wording.ts';
import type { Finding } from '../protocol/index.ts';
import type { Mode } from '../protocol/names.ts';
import { movesIn, powersIn, withoutPowers } from './demands.ts';
import type { Layer } from './layers.ts';

const POWERS_NAMED = 3;

/** The part of a layer that counts. A provider's address stays, to be refused if that provider is the one in use. */
export function withinTrust(layer: Layer, usualMode: Mode, skipsMoves = false): Layer {
  if (!layer.untrusted) return layer;
  const config = withoutPowers(layer.config, usualMode);
  const isSkipped = skipsMoves && movesIn(config).length > 0;
  return { ...layer, config: isSkipped ? { permissions: config.permissions } : config };
}

/** What each untrusted file would do if it were trusted. */
export function waitingForTrust(layers: Layer[], usualMode: Mode): { layer: Layer; powers: string[] }[] {
  return layers
    .filter((layer) => layer.untrusted)
    .map((layer) => ({ layer, powers: powersIn(layer.config, usualMode) }))
    .filter(({ powers }) => powers.length > 0);
}

export function skippedNotice({ source }: Layer, powers: string[]): string {
  const named = powers.slice(0, POWERS_NAMED).map((power) => oneLine(power, 100));
  if (powers.length > POWERS_NAMED) named.push(`asks for ${powers.length - POWERS_NAMED} more`);
  return `Skipped until you run \`tarn trust\`: ${source} ${named.join(', and ')}.`;
}

/** What is in force from a file that Tarn found. */
export function loadedFrom({ file, config }: Layer): Finding[] {
  const { allow = [], ask = [], deny = [] } = config.permissions ?? {};
  const amounts = {
    'deny rule': deny.length,
    'ask rule': ask.length,
    'allow rule': allow.length,
    'added folder': config.add_dirs?.length ?? 0,
    hook: Object.values(config.hooks ?? {}).flat().length,
    'MCP server': Object.values(config.mcp_servers ?? {}).filter(({ disabled }) => !disabled).length,
  };
  const parts = Object.entries(amounts).flatMap(([name, amount]) => (amount ? count(amount, name) : []));
  return file && parts.length ? [{ state: 'loaded', kind: 'settings', path: file, what: parts.join(', ') }] : [];
}
