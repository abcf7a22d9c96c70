// The choices that an editor shows beside its prompt box.
import type { SessionConfigOption } from '@agentclientprotocol/sdk';
import { type Agent, EFFORTS, MODES, type Mode, UsageError } from '@tarn/core';

const MODE_WORDS: Record<Mode, { name: string; description: string }> = {
  'read-only': { name: 'Read only', description: 'Changes nothing' },
  ask: { name: 'Ask', description: 'Asks before edits, and before commands that do more than read' },
  auto: { name: 'Auto', description: 'Edits the project and runs sandboxed commands; asks for the rest' },
  full: { name: 'Full access', description: 'Runs anything, with no sandbox' },
};

export const AVAILABLE_MODES = MODES.map((id) => ({ id, ...MODE_WORDS[id] }));

/** A provider's name has no space, and a model's can have a slash. */
const modelValue = ({ provider, model }: { provider: string; model: string }) => `${provider} ${model}`;

export async function configOptions(agent: Agent): Promise<SessionConfigOption[]> {
  const known = await agent.send({ type: 'models' });
  const { info } = agent;
  const isListed = known.some((choice) => modelValue(choice) === modelValue(info));
  const models = isListed ? known : [info, ...known];
  const options: SessionConfigOption[] = [
    {
      type: 'select',
      id: 'mode',
      name: 'Mode',
      category: 'mode',
      currentValue: info.mode,
      options: MODES.map((value) => ({ value, ...MODE_WORDS[value] })),
    },
    {
      type: 'select',
      id: 'model',
      name: 'Model',
      category: 'model',
      currentValue: modelValue(info),
      options: models.map((choice) => ({
        value: modelValue(choice),
        name: choice.model,
        description: choice.provider,
      })),
    },
  ];
  if (!info.effort || !info.efforts.length) return options;
  const effort: SessionConfigOption = {
    type: 'select',
    id: 'effort',
    name: 'Effort',
    category: 'thought_level',
    currentValue: info.effort,
    options: info.efforts.map((value) => ({ value, name: value })),
  };
  return [...options, effort];
}

function oneOf<Name extends string>(what: string, names: readonly Name[], value: string): Name {
  const name = names.find((each) => each === value);
  if (!name) throw new UsageError(`There is no ${what} "${value}". Choose from: ${names.join(', ')}.`);
  return name;
}

export async function setConfigOption(agent: Agent, id: string, value: string): Promise<void> {
  const option = oneOf('option', ['mode', 'model', 'effort'], id);
  if (option === 'mode') {
    await agent.send({ type: 'set_mode', mode: oneOf('mode', MODES, value) });
  } else if (option === 'effort') {
    await agent.send({ type: 'set_effort', effort: oneOf('effort', EFFORTS, value) });
  } else {
    const [provider, ...words] = value.split(' ');
    await agent.send({ type: 'set_model', provider, model: words.join(' ') || undefined });
  }
}
