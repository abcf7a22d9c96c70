// The steps of an attempt, as the session that chose it holds them.
import type { Block, Entry } from '../protocol/index.ts';

type Translate = (text: string) => string;

function translateJson(json: string, translate: Translate): unknown {
  return JSON.parse(json, (_, value) => (typeof value === 'string' ? translate(value) : value));
}

/** A block's private part is bound to the attempt's own conversation. */
function blockInProject({ raw: _, ...block }: Block, translate: Translate): Block {
  if (block.type !== 'call') return { ...block, text: translate(block.text) };
  try {
    return { ...block, arguments: JSON.stringify(translateJson(block.arguments, translate)) };
  } catch {
    // The model wrote broken arguments, and the call's result says so.
    return block;
  }
}

/** `translate` turns the paths of the attempt's copy into the project's. */
export function stepsOfAttempt(entries: Entry[], attempt: number, translate: Translate): Entry[] {
  const translated = <E extends Entry>(entry: E) => translateJson(JSON.stringify(entry), translate) as E;
  return entries.flatMap((entry): Entry | [] => {
    const isOfSubagent = entry.agent !== 'main';
    switch (entry.type) {
      case 'reply':
        return { ...entry, attempt, blocks: entry.blocks.map((block) => blockInProject(block, translate)) };
      case 'tool_call':
      case 'summary':
        return translated(entry);
      case 'tool_result':
        // Its shell and its jobs have ended with it.
        return translated({ ...entry, cwd: undefined, job: undefined });
      case 'checkpoint':
        return entry.by === 'agent' && entry.callId ? { ...entry, by: 'attempt', session: undefined } : [];
      case 'user':
        return isOfSubagent || entry.origin !== 'prompt' ? translated(entry) : [];
      case 'context':
      case 'result':
        return isOfSubagent ? translated(entry) : [];
      default:
        return [];
    }
  });
}
