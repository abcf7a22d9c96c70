import { callsOf, textOf } from '../protocol/blocks.ts';
import type { EventOf } from '../protocol/index.ts';
import { REACT_API } from '../providers/model.ts';
import { findTool } from '../tools/profiles.ts';
import type { Tool } from '../tools/tool.ts';
import { Repetition } from './repetition.ts';
import type { StepResults } from './run-calls.ts';
import type { Ending } from './turn.ts';

/** How many replies in a row may be corrected. */
const CORRECTIONS = 3;
const NUDGE_AT = 3;
const STOP_AT = 6;
const REPEATING =
  'You are repeating the same calls and getting the same results. Try something different, or stop and say what blocks you.';

/** What the model is told of each fault, and what the user is told if it goes on. */
const FAULTS = {
  cut: {
    nudge: 'Your reply reached the output limit. Continue from where it stopped.',
    failure: 'The replies kept reaching the output limit (max_tokens).',
  },
  empty: {
    nudge: 'Your reply was empty. Continue the task, or give your answer.',
    failure: 'The model kept sending empty replies.',
  },
  prose: {
    nudge: 'You wrote a tool call as text, so nothing ran. Make it through the tool-calling interface.',
    failure:
      'The model writes its tool calls as text. Check that the server has tool calling turned on for it, or use --tool-format react.',
  },
  malformed: {
    nudge:
      'Nothing ran. Reply with "Thought:" and then either "Action:" and "Action Input:", or "Final Answer:", each at the start of a line.',
    failure: 'The model kept breaking the ReAct format. Try another model, or --tool-format native.',
  },
  unfinished: {
    nudge: 'Nobody can answer you here. Carry on with the task, or call task_done if it is finished.',
    failure: 'The model stopped working without calling task_done.',
  },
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
  #repetition = new Repetition();
  #corrections = 0;
  /** The earlier parts of an answer that was cut off. */
  #answerSoFar = '';

  constructor(tools: Tool[]) {
    this.#tools = tools;
  }

  /** After new words from the user, the model starts with a clean slate. */
  reset(): void {
    this.#repetition = new Repetition();
    this.#corrections = 0;
    this.#answerSoFar = '';
  }

  rule(reply: EventOf<'reply'>, { results, answer }: StepResults): Ruling {
    const text = this.#answerSoFar + textOf(reply.blocks);
    this.#answerSoFar = '';
    if (reply.stop === 'refusal') {
      return { ending: { status: 'failed', text: `The model refused (${reply.finishReason}). ${text}`.trim() } };
    }
    if (answer !== undefined) return { ending: { status: 'done', text: answer.trim() || text.trim() || 'Task done.' } };
    const malformed = reply.blocks.find(({ raw }) => raw?.malformed)?.raw?.malformed;
    if (malformed) return this.#correct('malformed', `Your reply is malformed. ${malformed} `);
    return results.length ? this.#ruleOnCalls(reply, results) : this.#ruleOnText(reply, text);
  }

  #ruleOnText(reply: EventOf<'reply'>, text: string): Ruling {
    if (reply.stop === 'pause' || reply.stop === 'length') this.#answerSoFar = text;
    if (reply.stop === 'pause') return {};
    if (reply.stop === 'length') return this.#correct('cut');
    if (!text.trim()) return this.#correct('empty');
    if (reply.api !== REACT_API && isCallInProse(text, this.#tools)) return this.#correct('prose');
    const mustEndWithCall = this.#tools.some((tool) => tool.endsTurnWith);
    return mustEndWithCall ? this.#correct('unfinished') : { ending: { status: 'done', text: text.trim() } };
  }

  #ruleOnCalls(reply: EventOf<'reply'>, results: EventOf<'tool_result'>[]): Ruling {
    // In these two cases the results have already told the model what is wrong.
    if (reply.api === REACT_API && results.every(({ outcome }) => outcome === 'invalid')) {
      return { ending: this.#correct('malformed').ending };
    }
    if (reply.stop === 'length') return { ending: this.#correct('cut').ending };

    this.#corrections = 0;
    const calls = callsOf(reply.blocks).map((call) => call.name + call.arguments);
    const times = this.#repetition.add([...calls, ...results.map((result) => result.text)].join('\0'));
    if (times >= STOP_AT) {
      const text = `Stopped: the model repeated the same calls ${times} times with the same results.`;
      return { ending: { status: 'limit', text } };
    }
    return times === NUDGE_AT ? { nudge: REPEATING } : {};
  }

  /** Counts a fault, and ends the turn if there have been too many in a row. */
  #correct(fault: keyof typeof FAULTS, preface = ''): Ruling {
    const { nudge, failure } = FAULTS[fault];
    this.#corrections++;
    if (this.#corrections <= CORRECTIONS) return { nudge: preface + nudge };
    return { ending: { status: fault === 'cut' ? 'limit' : 'failed', text: failure } };
  }
}
