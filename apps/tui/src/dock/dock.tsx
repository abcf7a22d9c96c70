// The bottom of the screen, which is Ink's: input, dialogs, the composer and the footer.
import { EventEmitter } from 'node:events';
import { dollars, percent, promptTokens } from '@tarn/core';
import { Box, render, useInput, usePaste } from 'ink';
import { useEffect, useSyncExternalStore } from 'react';
import type { Chat } from '../chat.ts';
import { keyboard } from '../terminal/keyboard.ts';
import { keysOf, mouseEvents } from '../terminal/keys.ts';
import { truncate } from '../text/measure.ts';
import { CYAN, DIM, RED, YELLOW } from '../text/style.ts';
import { DialogBox, Footer, Input, Line, Options } from './parts.tsx';

function footerParts({ info, conversation: { steps, contextTokens } }: Chat) {
  if (!info) return [{ text: 'tarn' }];
  const { usage, costUsd } = steps.totals;
  const context = info.contextWindow
    ? percent(contextTokens, info.contextWindow)
    : `${Math.round(contextTokens / 1000)}k`;
  const confined = !info.sandbox ? '' : info.sandbox.name && info.mode !== 'full' ? ', sandboxed' : ', no sandbox';
  return [
    {
      text: info.mode + confined,
      short: confined === ', sandboxed' ? info.mode : undefined,
      style: info.mode === 'full' ? RED : info.sandbox?.problem ? YELLOW : CYAN,
    },
    { text: info.model, short: truncate(info.model.replace(/^.*\/|^claude-/, ''), 18) },
    { text: info.branch ?? '', short: truncate(info.branch ?? '', 10) },
    { text: `context ${context}`, short: `ctx ${context}` },
    { text: `cache ${percent(usage.cacheRead, promptTokens(usage))}` },
    { text: dollars(costUsd), short: costUsd === null ? '$?' : undefined },
    { text: 'ctrl+t trajectory', short: '' },
  ];
}

function Dock({ chat }: { chat: Chat }) {
  useSyncExternalStore(chat.subscribe, () => chat.version);
  useInput((input, key) => {
    for (const each of keysOf(input, key)) chat.input.press(each);
  });
  usePaste((text) => chat.input.press({ name: 'paste', text }));
  useEffect(() => chat.markReady(), [chat]);

  const { composer, dialogs, queued, page } = chat;
  const [dialog] = dialogs;
  const { width, height } = chat.display.size;
  const room = Math.max(3, Math.min(12, Math.floor(height / 2.5)));
  const typing = !page && (!dialog || dialog.question.guarded);
  const placeholder = chat.busy ? 'Type to steer the next step' : 'Ask for anything. / commands, @ files, ! shell';
  composer.width = width - 2;
  return (
    <Box flexDirection="column">
      {typing &&
        queued
          .slice(-2)
          .map(({ id, text }) => <Line key={id} width={width} spans={[{ text: `queued: ${text}`, style: DIM }]} />)}
      <Line width={width} spans={[{ text: '─'.repeat(width), style: DIM }]} />
      {dialog && <DialogBox dialog={dialog} width={width} height={room} />}
      {typing && (!dialog || composer.draft.text) && (
        <Input draft={composer.draft} width={width} height={dialog ? 1 : room} placeholder={placeholder} />
      )}
      {typing && !dialog && composer.menu && <Options {...composer.menu} width={width} height={Math.min(room, 8)} />}
      <Footer parts={page && !dialog ? [{ text: page.hint }] : footerParts(chat)} width={width} />
    </Box>
  );
}

/** Ink hands each frame to the display in place of a terminal, so that one painter owns the screen. */
export function mountDock(chat: Chat): void {
  const frames = Object.defineProperties(new EventEmitter(), {
    columns: { get: () => chat.display.size.width },
    rows: { get: () => chat.display.size.height },
    write: { value: (frame: string) => chat.display.setDock(frame) },
  });
  const options = {
    debug: true,
    interactive: false,
    patchConsole: false,
    exitOnCtrlC: false,
    isScreenReaderEnabled: false,
  };
  render(<Dock chat={chat} />, { ...options, stdin: keyboard(), stdout: frames as NodeJS.WriteStream })
    .waitUntilExit()
    .catch(chat.crash);
  chat.ready.then(() => process.stdin.on('data', (data) => mouseEvents(String(data)).map(chat.input.point)));
}
