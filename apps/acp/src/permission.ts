import type { PermissionOption, RequestPermissionResponse, ToolCall } from '@agentclientprotocol/sdk';
import { type CommandOf, describeAccess, describeAlways, type EventOf, oneLine, spelledOut } from '@tarn/core';
import { showChange, verbatim } from './content.ts';

type Request = EventOf<'approval_request'>;

/** A title is cut short, so the content has all that is being approved. */
export function toQuestion(request: Request, call: ToolCall | undefined, cwd: string) {
  const { callId, name, access, reason, change, always } = request;
  const option = (kind: PermissionOption['kind'], name: string): PermissionOption => ({ optionId: kind, kind, name });
  const input = access.kind === 'tool' && call?.rawInput ? `\n${JSON.stringify(call.rawInput, null, 2)}` : '';
  const words = `${describeAccess(request)}${spelledOut(`${input}\n\nThis needs approval: ${reason}.`)}`;
  return {
    toolCall: {
      title: oneLine(`${name} ${describeAccess(request)}`, 200),
      ...call,
      toolCallId: callId,
      status: 'pending' as const,
      content: [verbatim(words), ...(change ? showChange(change, cwd).content : [])],
    },
    options: [
      option('allow_once', 'Allow'),
      ...(always ? [option('allow_always', `Allow ${spelledOut(describeAlways(always))}`)] : []),
      option('reject_once', 'Reject'),
    ],
  };
}

/** Anything but a choice to allow is a refusal. */
export function toAnswer(
  { callId, always: offered }: Request,
  response?: RequestPermissionResponse,
): CommandOf<'approve'> {
  const chosen = response?.outcome?.outcome === 'selected' && response.outcome.optionId;
  const always = Boolean(offered) && chosen === 'allow_always';
  return { type: 'approve', callId, allow: always || chosen === 'allow_once', always };
}
