// A hook for Claude Code objects with exit code 2 and a message on stderr, or with JSON on stdout.
import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { shellQuote } from '../../base/shell-quote.ts';
import { oneLine } from '../../base/wording.ts';
import { claudeNamesFor } from '../../config/claude/tool-names.ts';
import type { HookEvent } from '../../config/schema.ts';
import type { Mode } from '../../protocol/names.ts';
import type { Fields } from '../../tools/tool.ts';
import type { Dialect, HookedCall, Moment, Verdict } from './moment.ts';

const BLOCKING_EXIT_CODE = 2;
/** A command has one stream of output, so a hook's stderr is printed after its stdout, behind this line. */
const STDERR_FOLLOWS = `stderr-${randomUUID()}`;

const EVENT_NAMES: Record<HookEvent, string> = {
  before_tool: 'PreToolUse',
  after_tool: 'PostToolUse',
  turn_end: 'Stop',
  session_start: 'SessionStart',
  prompt: 'UserPromptSubmit',
};
const MODE_NAMES: Record<Mode, string> = {
  'read-only': 'plan',
  ask: 'default',
  auto: 'acceptEdits',
  full: 'bypassPermissions',
};

const text = z.string().optional().catch(undefined);
const Reply = z.object({
  continue: z.boolean().optional().catch(undefined),
  stopReason: text,
  decision: text,
  reason: text,
  systemMessage: text,
  hookSpecificOutput: z
    .object({
      permissionDecision: text,
      permissionDecisionReason: text,
      additionalContext: text,
      updatedInput: z.record(z.string(), z.unknown()).optional().catch(undefined),
    })
    .optional()
    .catch(undefined),
});
type Reply = z.infer<typeof Reply>;

function claudeNames({ tool, toolNames, input }: HookedCall): string[] {
  const names = toolNames.flatMap(claudeNamesFor);
  if (input.file_text !== undefined) return ['Write', ...names];
  return names.length ? names : [tool];
}

/** Plain names match exactly. Anything else is a regular expression. */
function matches(matcher: string | undefined, names: string[]): boolean {
  if (!matcher || matcher === '*') return true;
  if (/^[\w\s|,-]+$/.test(matcher)) {
    const wanted = matcher.toLowerCase().split(/[\s|,]+/);
    return names.some((name) => wanted.includes(name.toLowerCase()));
  }
  try {
    return names.some((name) => new RegExp(matcher).test(name));
  } catch {
    // A guard had better run too often than never.
    return true;
  }
}

/** The call's arguments, with the names that Claude Code's tools give them. */
function toolInput({ tool, toolNames, input, path, accesses }: HookedCall): Fields {
  if (tool.startsWith('mcp__')) return input;
  if (toolNames.includes('agent')) return { ...input, subagent_type: input.name };
  if (!path) return input;
  if (toolNames.includes('list_files')) return { ...input, path, pattern: input.glob ?? '*' };
  const isEdit = accesses.some(({ kind }) => kind === 'write');
  if (!isEdit) return toolNames.includes('read_file') ? { ...input, file_path: path } : { ...input, path };
  const edits = (Array.isArray(input.edits) ? input.edits : [input]) as Record<string, unknown>[];
  const joined = (field: string) => edits.map((edit) => edit[field] ?? '').join('\n');
  // A patch has no such fields, so a hook that looks for something in the new text gets all of it.
  const content = input.content ?? input.file_text ?? input.input;
  if (content !== undefined) return { file_path: path, content, old_string: '', new_string: content };
  return {
    file_path: path,
    old_string: joined('old_str'),
    new_string: joined('new_str'),
    replace_all: input.replace_all,
  };
}

function particulars(moment: Moment, callId: string): object {
  if (moment.event === 'turn_end')
    return { stop_hook_active: moment.wasSentBack, last_assistant_message: moment.answer };
  if (moment.event === 'session_start') return { source: moment.source };
  if (moment.event === 'prompt') return { prompt: moment.prompt };
  const { call } = moment;
  const before = { tool_name: claudeNames(call)[0], tool_input: toolInput(call), tool_use_id: callId };
  if (moment.event === 'before_tool') return before;
  return { ...before, tool_response: { success: true, filePath: call.path, stdout: moment.output.text, stderr: '' } };
}

function parseReply(stdout: string): Reply | undefined {
  try {
    return Reply.parse(JSON.parse(stdout), { jitless: true });
  } catch {
    return undefined;
  }
}

/** Some hooks hand back the input as it was. */
function changesInput(updated: Fields | undefined, moment: Moment): boolean {
  if (!updated || moment.event !== 'before_tool') return false;
  const given = toolInput(moment.call);
  return Object.entries(updated).some(([field, value]) => !isDeepStrictEqual(value, given[field]));
}

/** A hook's "allow" is not honoured: only rules and the user grant anything. */
function verdictIn(reply: Reply, moment: Moment, command: string): Verdict {
  const { event } = moment;
  const { permissionDecision, permissionDecisionReason, additionalContext, updatedInput } =
    reply.hookSpecificOutput ?? {};
  const reason = permissionDecisionReason || reply.reason || reply.stopReason || `${command} says no.`;
  const said = { context: additionalContext, notice: reply.systemMessage };
  // At the end of a turn, stopping is what was about to happen.
  if (reply.continue === false && event === 'turn_end') return said;
  if (reply.continue === false) return { ...said, objection: reason, stopsTurn: 'call' in moment };
  if (permissionDecision === 'deny' || reply.decision === 'block') return { ...said, objection: reason };
  if (permissionDecision === 'ask') return { ...said, question: reason };
  if (changesInput(updatedInput, moment))
    return { ...said, objection: `Make the call with this input: ${JSON.stringify(updatedInput)}` };
  return said;
}

export const claudeDialect: Dialect = {
  applies({ claude }, moment) {
    if (moment.event === 'session_start') return matches(claude?.matcher, [moment.source]);
    if (!('call' in moment)) return true;
    const hasFailed = 'output' in moment && (moment.output.outcome ?? 'ok') !== 'ok';
    return !hasFailed && matches(claude?.matcher, claudeNames(moment.call));
  },

  input: (moment, { sessionId, journal, mode }, { callId, shellFolder }) => ({
    session_id: sessionId,
    transcript_path: journal,
    cwd: shellFolder,
    permission_mode: MODE_NAMES[mode()],
    hook_event_name: EVENT_NAMES[moment.event],
    ...particulars(moment, callId),
  }),

  script: ({ command, claude }, _moment, { workspace }) =>
    [
      `export CLAUDE_PROJECT_DIR=${shellQuote(workspace.absolute(claude?.project ?? '.'))}`,
      `{ hook_stderr=$(eval ${shellQuote(command)} 2>&1 >&9); hook_code=$?; } 9>&1`,
      `printf '\\n%s\\n%s' ${STDERR_FOLLOWS} "$hook_stderr"`,
      'exit $hook_code',
    ].join('; '),

  verdict({ command }, moment, { exitCode, output }) {
    const { event } = moment;
    const [stdout = '', stderr = ''] = output.split(STDERR_FOLLOWS).map((part) => part.trim());
    const reply = parseReply(stdout);
    const verdict = reply && verdictIn(reply, moment, command);
    const objection =
      exitCode === BLOCKING_EXIT_CODE ? stderr || verdict?.objection || `${command} says no.` : undefined;
    if (objection && event !== 'session_start') return { ...verdict, objection };
    if (verdict) return verdict;
    if (exitCode !== 0)
      return { notice: `The hook ${command} failed, which blocks nothing. ${oneLine(stderr || stdout, 300)}`.trim() };
    return event === 'session_start' || event === 'prompt' ? { context: stdout } : {};
  },
};
