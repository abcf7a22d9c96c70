import { printable } from '../../base/printable.ts';
import { count, dollars } from '../../base/wording.ts';
import { textOf } from '../../protocol/blocks.ts';
import type { Entry, EventOf } from '../../protocol/index.ts';
import { promptTokens } from '../../protocol/totals.ts';
import { type Step, stateOf } from '../fold-steps.ts';
import { describeStep, tagsOf } from '../step-deeds.ts';
import { type Account, accountsOf, argumentsOf, isFromUser } from './steps.ts';

/** Everything that a user, a model or a tool wrote stands in a fence that it cannot close, so none of it is rendered. */
function fenced(text: string, language = 'text'): string[] {
  if (!text.trim()) return [];
  const longestRun = (text.match(/`{3,}/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2);
  const fence = '`'.repeat(longestRun + 1);
  return [`${fence}${language}\n${text.trimEnd()}\n${fence}`];
}

const escaped = (text: string) => text.replace(/[\\`*<>[\]!&]/g, '\\$&').replaceAll('\n', ' ');

function messageBlocks(message: EventOf<'user'>, heading: string): string[] {
  return [`${heading} ${isFromUser(message) ? 'Request' : 'Note to the model'}`, ...fenced(message.text)];
}

function replyBlocks(step: Step, heading: string, number: string): string[] {
  const { reply } = step;
  const reasoning = fenced(textOf(reply.blocks, 'reasoning'));
  return [
    `${heading} Step ${number}: ${escaped(describeStep(step))}`,
    [stateOf(step), ...tagsOf(step), dollars(reply.costUsd)].join(' · '),
    ...(reasoning.length ? ['Reasoning:', ...reasoning] : []),
    ...fenced(textOf(reply.blocks), 'markdown'),
  ];
}

export function toMarkdown(entries: Entry[]): string {
  const { main, of, totals, sessionId, result: ending } = accountsOf(entries);

  /** A subagent's steps stand one heading deeper, and are numbered 3.1, 3.2 and so on. */
  function accountBlocks({ steps, unanswered }: Account, heading: string, numberPrefix: string): string[] {
    const stepBlocks = steps.flatMap((step) => {
      const number = `${numberPrefix}${step.number}`;
      const callBlocks = step.calls.flatMap(({ call, result, steps: subagent }) => [
        `**${escaped(call.name)}**: ${escaped(result?.headline ?? 'no result')}`,
        ...fenced(JSON.stringify(argumentsOf(call), null, 2), 'json'),
        ...(subagent ? accountBlocks(of(call.id, subagent), `${heading}#`, `${number}.`) : []),
        ...(result?.change ? fenced(result.change.diff, 'diff') : fenced(result?.text ?? '')),
      ]);
      const before = step.before.flatMap((message) => messageBlocks(message, heading));
      const remarks = [step.reply.reflection, step.reply.error].flatMap((text) => fenced(text ?? ''));
      return [...before, ...replyBlocks(step, heading, number), ...callBlocks, ...remarks];
    });
    return [...stepBlocks, ...unanswered.flatMap((message) => messageBlocks(message, heading))];
  }

  const { usage, costUsd } = totals;
  const blocks = [
    `# Session ${sessionId}`,
    `${count(main.steps.length, 'step')}, ${promptTokens(usage)} tokens in, ${usage.output} out, ${dollars(costUsd)}.`,
    ...accountBlocks(main, '##', ''),
    `## Result: ${ending?.status ?? 'unfinished'}`,
    ...fenced(ending?.text ?? '', 'markdown'),
  ];
  return printable(`${blocks.join('\n\n')}\n`);
}
