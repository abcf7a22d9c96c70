// Commands that only show something.
import { count, dollars, percent, promptTokens, tokens } from '@tarn/core';
import type { Chat } from '../chat.ts';
import { line } from '../text/rows.ts';
import { BOLD } from '../text/style.ts';
import { diffItem, facts, note } from '../transcript/items.ts';
import { pager } from '../views/page.ts';
import type { SlashCommand } from './table.ts';

const KEYS = [
  ['enter', 'send; during a turn, steer the next step'],
  ['shift+enter', 'new line; so do ctrl+j and \\ then enter'],
  ['esc', 'interrupt, or go back'],
  ['@ !', 'attach a file or image; run a command yourself'],
  ['↑ ctrl+r', 'earlier messages; search them'],
  ['ctrl+g', 'write in $EDITOR'],
  ['ctrl+o', 'expand output and reasoning; a click expands one'],
  ['ctrl+t ctrl+l', 'trajectory; Lakeview'],
  ['pgup pgdn', 'scroll; ctrl+home and ctrl+end go to the ends'],
  ['ctrl+f', 'search the transcript'],
  ['ctrl+s', "print it to the terminal's scrollback"],
  ['drag', 'copy text'],
  ['shift+tab', 'next mode: auto, read-only, ask'],
  ['ctrl+d', 'leave'],
] as const;

export function help(chat: Chat, commands: SlashCommand[]): void {
  chat.show(facts('Keys', [...KEYS]));
  chat.show(
    facts(
      'Commands',
      commands.map(({ name, takes, summary }) => [`/${name}`, takes ? `${summary}; takes ${takes}` : summary]),
    ),
  );
}

export async function status(chat: Chat): Promise<void> {
  const {
    sessionId,
    provider,
    model,
    mode,
    profile,
    cwd,
    branch,
    path,
    sandbox: box,
  } = await chat.send({ type: 'info' });
  const steps = String(chat.conversation.steps.all.length);
  const pairs = Object.entries({
    provider,
    model,
    mode,
    sandbox: box?.name ?? box?.problem,
    profile,
    folder: cwd,
    branch,
    steps,
    session: sessionId,
    journal: path,
  });
  chat.show(
    facts(
      'Status',
      pairs.filter((pair): pair is [string, string] => Boolean(pair[1])),
    ),
  );
}

export function cost(chat: Chat): void {
  const { totals, sideTotals, all } = chat.conversation.steps;
  const { usage } = totals;
  chat.show(
    facts('Cost', [
      ['total', `${dollars(totals.costUsd)} for ${count(all.length, 'step')}`],
      ['summaries', `${dollars(sideTotals.costUsd)} of that`],
      [
        'input',
        `${tokens(promptTokens(usage))} tokens: ${tokens(usage.cacheRead)} read from the cache, ${tokens(usage.cacheWrite)} written to it`,
      ],
      ['output', `${tokens(usage.output)} tokens`],
    ]),
  );
}

export async function context(chat: Chat): Promise<void> {
  const sizes = Object.entries(await chat.send({ type: 'context' }));
  const chars = sizes.reduce((sum, [, size]) => sum + size, 0);
  const used = chat.conversation.contextTokens || Math.round(chars / 4);
  const contextWindow = chat.info?.contextWindow;
  const title = `Context: ${tokens(used)} tokens${contextWindow ? ` of ${tokens(contextWindow)} (${percent(used, contextWindow)})` : ''}`;
  const share = (size: number) =>
    `${'█'.repeat(Math.round((20 * size) / chars)).padEnd(20, '░')} about ${tokens(Math.round((used * size) / chars))}`;
  chat.show(
    facts(
      title,
      sizes.map(([name, size]) => [name, share(size)]),
    ),
  );
}

export async function diff(chat: Chat): Promise<void> {
  const changes = await chat.send({ type: 'diff' });
  if (!changes.length) return chat.show(note('The agent has changed nothing yet.'));
  chat.pages.push(pager((width) => [line([{ text: 'Changes', style: BOLD }], width)], changes.map(diffItem)));
  chat.changed();
}

export async function mcp(chat: Chat): Promise<void> {
  const servers = await chat.send({ type: 'mcp' });
  chat.show(
    servers.length
      ? facts(
          'MCP servers',
          servers.map(({ name, state, tools }) => [name, `${state}, ${count(tools, 'tool')}`]),
        )
      : note('No MCP server is configured.'),
  );
}
