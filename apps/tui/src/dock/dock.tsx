// The bottom of the screen, which is Ink's: input, dialogs, the composer and the footer.
import { EventEmitter } from 'node:events';
import { count, dollars, percent, promptTokens, type SessionInfo } from '@tarn/core';
import { Box, render, Text, useInput, usePaste } from 'ink';
import { useCallback, useSyncExternalStore } from 'react';
import type { Chat } from '../chat.ts';
import { Line, Words } from '../components/basics.tsx';
import type { Display } from '../display.tsx';
import type { Input as KeyRouter } from '../input.ts';
import { Mouse } from '../mouse.ts';
import { keyboard } from '../terminal/keyboard.ts';
import { keysOf, mouseEvents } from '../terminal/keys.ts';
import { truncate } from '../text/measure.ts';
import { CYAN, DIM, paint, RED, YELLOW } from '../text/style.ts';
import { DialogBox, Footer, Input, Options } from './parts.tsx';

interface Parts {
  chat: Chat;
  display: Display;
  input: KeyRouter;
}

function modelPart({ model, effort }: SessionInfo) {
  const suffix = effort ? ` ${effort}` : '';
  return { text: model + suffix, short: truncate(model.replace(/^.*\/|^claude-/, ''), 18) + suffix };
}

function footerParts({ info, view }: Chat) {
  if (!info) return [{ text: 'tarn' }];
  const { usage, costUsd } = view.spent;
  const { contextTokens } = view.past;
  const context = info.contextWindow
    ? percent(contextTokens, info.contextWindow)
    : `${Math.round(contextTokens / 1000)}k`;
  const jobs = view.activity.jobs.filter(({ state }) => state === 'running').length;
  const confined = !info.sandbox ? '' : info.sandbox.name && info.mode !== 'full' ? ', sandboxed' : ', no sandbox';
  return [
    {
      text: info.mode + confined,
      short: confined === ', sandboxed' ? info.mode : undefined,
      style: info.mode === 'full' ? RED : info.sandbox?.problem ? YELLOW : CYAN,
    },
    modelPart(info),
    { text: info.branch ?? '', short: truncate(info.branch ?? '', 10) },
    { text: `context ${context}`, short: `ctx ${context}` },
    { text: `cache ${percent(usage.cacheRead, promptTokens(usage))}` },
    { text: dollars(costUsd), short: costUsd === null ? '$?' : undefined },
    { text: jobs ? count(jobs, 'job') : '', style: CYAN },
    { text: 'ctrl+t trajectory', short: '' },
  ];
}

const hintParts = (hints: string[]) => hints.map((text, at) => ({ text, short: at < hints.length - 1 ? '' : text }));

function Dock({ chat, display, input }: Parts) {
  const subscribe = useCallback(
    (listener: () => void) => {
      chat.on('change', listener);
      return () => void chat.off('change', listener);
    },
    [chat],
  );
  useSyncExternalStore(subscribe, () => chat.version);
  useInput((text, key) => {
    for (const each of keysOf(text, key)) input.press(each);
  });
  usePaste((text) => input.press({ name: 'paste', text }));

  const { composer, dialogs, queued, page } = chat;
  const dialog = dialogs.shown;
  const { width, height } = display.size;
  const room = Math.max(3, Math.min(12, Math.floor(height / 2.5)));
  const typing = !page && (!dialog || dialog.question.guarded);
  const placeholder = chat.busy ? 'Type to steer the next step' : 'Ask for anything. / commands, @ files, ! shell';
  composer.width = width - 2;
  return (
    <Box flexDirection="column">
      {typing &&
        queued.slice(-2).map(({ key, text }) => (
          <Line key={key}>
            <Words style={DIM}>queued: {text}</Words>
          </Line>
        ))}
      <Text>{paint('─'.repeat(width), DIM)}</Text>
      {dialog && <DialogBox dialog={dialog} width={width} height={room} />}
      {typing && (!dialog || composer.draft.text) && (
        <Input draft={composer.draft} width={width} height={dialog ? 1 : room} placeholder={placeholder} />
      )}
      {typing && !dialog && composer.menu && <Options {...composer.menu} width={width} height={Math.min(room, 8)} />}
      <Footer parts={page && !dialog ? hintParts(page.hints) : footerParts(chat)} width={width} />
    </Box>
  );
}

/** Ink hands each frame to the display in place of a terminal, so that one painter owns the screen. */
export function mountDock({ chat, display, input }: Parts): void {
  const frames = Object.defineProperties(new EventEmitter(), {
    columns: { get: () => display.size.width },
    rows: { get: () => display.size.height },
    write: { value: (frame: string) => display.setDock(frame) },
  });
  const options = {
    debug: true,
    interactive: false,
    patchConsole: false,
    exitOnCtrlC: false,
    isScreenReaderEnabled: false,
  };
  render(<Dock chat={chat} display={display} input={input} />, {
    ...options,
    stdin: keyboard(),
    stdout: frames as NodeJS.WriteStream,
  })
    .waitUntilExit()
    .catch(chat.crash);
  const mouse = new Mouse(chat, display);
  process.stdin.on('data', (data) => {
    for (const event of mouseEvents(String(data))) mouse.take(event);
  });
}
