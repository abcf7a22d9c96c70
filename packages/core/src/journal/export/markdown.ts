import { printable } from '../../base/printable.ts';
import { count, dollars } from '../../base/wording.ts';
import { textOf } from '../../protocol/blocks.ts';
import type { Entry } from '../../protocol/index.ts';
import { promptTokens } from '../../protocol/totals.ts';
import { stateOf } from '../fold-steps.ts';
import { type Account, accountsOf, argumentsOf } from './steps.ts';

/** Everything that a user, a model or a tool wrote stands in a fence that it cannot close, so none of it is rendered. */
function fenced(text: string, language = 'text'): string[] {
  const fence = '`'.repeat([...text.matchAll(/`{3,}/g)].reduce((most, [run]) => Math.max(most, run.length + 1), 3));
  return text.trim() ? [`${fence}${language}\n${text.trimEnd()}\n${fence}`] : [];
}
const plain = (text: string) => text.replace(/[\\`*<>[\]!&]/g, '\\$&').replaceAll('\n', ' ');

export function toMarkdown(entries: Entry[]): string {
  const { main, of, totals, sessionId, result } = accountsOf(entries);
  const blocks = ({ steps, unanswered }: Account, level: string, prefix: string): string[] => {
    const said = ({ origin, text }: Account['unanswered'][number]) => [
      `${level} ${origin === 'prompt' || origin === 'steer' ? 'Request' : 'Note to the model'}`,
      ...fenced(text),
    ];
    const played = steps.flatMap((step) => [
      ...step.before.flatMap(said),
      `${level} Step ${prefix}${step.number}: ${plain(step.summary?.task ?? '')}`,
      [stateOf(step), ...(step.summary?.tags ?? []), dollars(step.reply.costUsd)].join(' · '),
      ...fenced(textOf(step.reply.blocks, 'reasoning')).flatMap((block) => ['Reasoning:', block]),
      ...fenced(textOf(step.reply.blocks), 'markdown'),
      ...step.calls.flatMap(({ call, result: outcome, steps: own }) => [
        `**${plain(call.name)}**: ${plain(outcome?.headline ?? 'no result')}`,
        ...fenced(JSON.stringify(argumentsOf(call), null, 2), 'json'),
        ...(own ? blocks(of(call.id, own), `${level}#`, `${prefix}${step.number}.`) : []),
        ...(outcome?.change ? fenced(outcome.change.diff, 'diff') : fenced(outcome?.text ?? '')),
      ]),
    ]);
    return [...played, ...unanswered.flatMap(said)];
  };
  const figures = `${count(main.steps.length, 'step')}, ${promptTokens(totals.usage)} tokens in, ${totals.usage.output} out, ${dollars(totals.costUsd)}.`;
  return printable(
    `${[`# Session ${sessionId}`, figures, ...blocks(main, '##', ''), `## Result: ${result?.status ?? 'unfinished'}`, ...fenced(result?.text ?? '', 'markdown')].join('\n\n')}\n`,
  );
}
