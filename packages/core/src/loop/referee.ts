import { callsOf, textOf } from '../protocol/blocks.ts';
import type { EventOf } from '../protocol/index.ts';
import { REACT_API } from '../providers/model.ts';
import { findTool } from '../tools/profiles.ts';
import type { Tool, TurnMemory } from '../tools/tool.ts';
import { Repetition } from './repetition.ts';
import type { Ending } from './turn.ts';

/** How many replies in a row may be corrected. */
const CORRECTIONS = 3;
const NUDGE_AT = 3;
const STOP_AT = 6;
/** The headlines of calls that did not fit any tool's schema. */
const MISFITS = ['bad arguments', 'unknown tool'];

const FAULTS = {
  cut: [
    'Your reply reached the output limit. Continue from where it stopped.',
    'The replies kept reaching the output limit (max_tokens).',
  ],
  empty: ['Your reply was empty. Continue the task, or give your answer.', 'The model kept sending empty replies.'],
  prose: [
    'You wrote a tool call as text, so nothing ran. Make it through the tool-calling interface.',
    'The model writes its tool calls as text. Check that the server has tool calling turned on for it, or use --tool-format react.',
  ],
  malformed: [
    'Nothing ran. Reply with "Thought:" and then either "Action:" and "Action Input:", or "Final Answer:", each at the start of a line.',
    'The model kept breaking the ReAct format. Try another model, or --tool-format native.',
  ],
  unfinished: [
    'Nobody can answer you here. Carry on with the task, or call task_done if it is finished.',
    'The model stopped working without calling task_done.',
  ],
} as const;

/** With neither field, the turn simply goes on. */
export interface Ruling {
  ending?: Ending;
  /** A correction for the model. */
  nudge?: string;
}

/** Whether a reply is a call that the server failed to parse, as opposed to prose that mentions one. */
function isCallInProse(text: string, tools: Tool[]): boolean {
  const whole = /^\s*(?:```\w*\s*)?\[?\s*\{\s*"(?:name|tool)"\s*:\s*"(\w+)".*\}\s*\]?\s*(?:```\s*)?$/s.exec(text);
  const prose = text.replace(/```.*?```|`[^`\n]*`/gs, '');
  const tagged = /<(?:function=|invoke name="|tool_call>\s*(?:\{\s*"name"\s*:\s*")?)(\w+)/.exec(prose);
  return [whole, tagged].some((match) => match?.[1] && findTool(tools, match[1]));
}

/** Decides after each step whether the turn goes on, needs a correction or is over. */
export class Referee {
  readonly #tools: Tool[];
  readonly #memory: TurnMemory;
  #repetition = new Repetition();
  #corrections = 0;
  /** The earlier parts of an answer that was cut off. */
  #begun = '';

  constructor(tools: Tool[], memory: TurnMemory) {
    this.#tools = tools;
    this.#memory = memory;
  }

  /** After new words from the user, the model starts with a clean slate. */
  reset(): void {
    this.#repetition = new Repetition();
    this.#corrections = 0;
    this.#begun = '';
    this.#memory.summary = undefined;
  }

  rule(reply: EventOf<'reply'>, results: EventOf<'tool_result'>[]): Ruling {
    const text = this.#begun + textOf(reply.blocks);
    this.#begun = '';
    if (reply.stop === 'refusal') {
      return { ending: { status: 'failed', text: `The model refused (${reply.finishReason}). ${text}`.trim() } };
    }
    const { summary } = this.#memory;
    if (summary !== undefined)
      return { ending: { status: 'done', text: summary.trim() || text.trim() || 'Task done.' } };
    const malformed = reply.blocks.find(({ raw }) => raw?.malformed)?.raw?.malformed;
    if (malformed) {
      const ruling = this.#correct('malformed');
      return ruling.nudge ? { nudge: `Your reply is malformed. ${malformed} ${ruling.nudge}` } : ruling;
    }
    if (reply.api === REACT_API && results.length && results.every(({ headline }) => MISFITS.includes(headline)))
      return this.#correct('malformed', false);
    if (results.length) return reply.stop === 'length' ? this.#correct('cut', false) : this.#afterCalls(reply, results);

    if (reply.stop === 'pause' || reply.stop === 'length') this.#begun = text;
    if (reply.stop === 'pause') return {};
    if (reply.stop === 'length') return this.#correct('cut');
    if (!text.trim()) return this.#correct('empty');
    if (reply.api !== REACT_API && isCallInProse(text, this.#tools)) return this.#correct('prose');
    return findTool(this.#tools, 'task_done')
      ? this.#correct('unfinished')
      : { ending: { status: 'done', text: text.trim() } };
  }

  #correct(fault: keyof typeof FAULTS, tell = true): Ruling {
    const [nudge, text] = FAULTS[fault];
    if (++this.#corrections > CORRECTIONS) return { ending: { status: fault === 'cut' ? 'limit' : 'failed', text } };
    return tell ? { nudge } : {};
  }

  #afterCalls(reply: EventOf<'reply'>, results: EventOf<'tool_result'>[]): Ruling {
    this.#corrections = 0;
    const calls = callsOf(reply.blocks).map((call) => call.name + call.arguments);
    const times = this.#repetition.add([...calls, ...results.map((result) => result.text)].join('\0'));
    if (times >= STOP_AT) {
      return {
        ending: {
          status: 'limit',
          text: `Stopped: the model repeated the same calls ${times} times with the same results.`,
        },
      };
    }
    const nudge =
      'You are repeating the same calls and getting the same results. Try something different, or stop and say what blocks you.';
    return times === NUDGE_AT ? { nudge } : {};
  }
}
