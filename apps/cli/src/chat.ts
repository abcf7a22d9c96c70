import { UsageError } from '@tarn/core';
import { agentOptions, type Flags } from './flags.ts';
import { FRAME_MS } from './headless.ts';

async function demo() {
  const { demoProject } = await import('./demo.ts');
  return demoProject();
}

export async function openChat(words: string[], flags: Flags): Promise<number> {
  if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === 'dumb') {
    throw new UsageError('The chat needs a terminal. To run one prompt without it, use tarn -p "PROMPT".');
  }
  const options = { ...agentOptions(flags), frameMs: FRAME_MS, requireTrust: true };
  // With no id after --resume, the user picks the session from a list.
  const pick = flags.resume === true;
  if (pick) options.resume = undefined;
  const { startChat } = await import('@tarn/tui');
  return startChat({ options, pick, prompt: words.join(' ').trim(), mouse: flags.mouse, demo });
}
