import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { dataFolder } from '@tarn/core';
import { detectSandbox } from '@tarn/core/inspect';
import type { Chat } from './chat.ts';
import { RED, YELLOW } from './text/style.ts';
import { note } from './transcript/items.tsx';

const ANSWERS = [
  { label: 'Not now', value: 'later' },
  { label: 'Yes, run that command', value: 'run' },
  { label: 'No, and do not ask again', value: 'never' },
];

/** A session looks for the sandbox once, so it is opened afresh. Nothing has been said in it since it was. */
async function reopen(chat: Chat): Promise<boolean> {
  const resume = chat.info?.resumedAt ? chat.info.sessionId : undefined;
  // It holds the lock on the session.
  await chat.agent?.close();
  await chat.open({ resume, fork: undefined });
  return true;
}

/** Offers to run the command that gives this machine a sandbox. With `mayAsk` false, it only shows the command. */
export async function offerSandbox(chat: Chat, cwd: string, mayAsk: boolean): Promise<void> {
  const declined = join(dataFolder(process.env), 'no-sandbox-offer');
  const { problem, fix } = await detectSandbox(process.env, cwd);
  if (!fix || existsSync(declined)) return;
  chat.show(note(`Commands ask for approval, since ${problem}. This command fixes that:\n${fix}`, YELLOW));
  if (!mayAsk || chat.busy) return;

  const answer = await chat.ask({ title: 'Set up the sandbox?', options: ANSWERS, guarded: true, optional: true });
  if (answer === 'never') {
    mkdirSync(dirname(declined), { recursive: true, mode: 0o700 });
    writeFileSync(declined, '', { mode: 0o600 });
  }
  if (answer !== 'run') return;
  // It gets the terminal, since sudo may ask for a password.
  const { status } = chat.terminal.lend(() => spawnSync('/bin/sh', ['-c', fix], { cwd: '/', stdio: 'inherit' }));
  if (status !== 0) return chat.show(note('That command failed. Run it in a terminal to see why.', RED));

  // On Ubuntu, a bubblewrap that has just been installed still needs AppArmor's leave.
  const after = await detectSandbox(process.env, cwd);
  if (after.fix && after.fix !== fix) return offerSandbox(chat, cwd, true);
  if (after.problem) return chat.show(note(`The command ran, but ${after.problem}.`, RED));
  await chat.work('', () => reopen(chat));
}
