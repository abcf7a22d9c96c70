// Commands that only show something.
import { count, dollars, percent, promptTokens, tokens } from '@tarn/core';
import { describeFindings } from '@tarn/core/commands';
import type { Chat } from '../chat.ts';
import { facts, note } from '../transcript/items.tsx';

const KEYS = [
  ['enter', 'send; during a turn, steer the next step'],
  ['shift+enter', 'new line; so do ctrl+j and \\ then enter'],
  ['esc', 'interrupt, or go back'],
  ['@ !', 'attach a file or image; run a command yourself'],
  ['↑ ctrl+r', 'earlier messages; search them'],
  ['ctrl+g', 'write in $EDITOR'],
  ['ctrl+o', 'expand output and reasoning; a click expands one'],
  ['ctrl+v', 'paste an image; or drag one in'],
  ['ctrl+x', "review the last turn's changes"],
  ['ctrl+t ctrl+l', 'trajectory; Lakeview'],
  ['pgup pgdn', 'scroll; ctrl+home and ctrl+end go to the ends'],
  ['ctrl+f', 'search the transcript'],
  ['ctrl+s', "print it to the terminal's scrollback"],
  ['drag', 'copy text'],
  ['shift+tab', 'next mode: auto, read-only, ask'],
  ['ctrl+d', 'leave'],
] as const;

export function help(chat: Chat): void {
  const commands = chat.commands.map(({ name, argument, summary }) => {
    return [`/${name}`, argument ? `${summary}; takes ${argument}` : summary] as const;
  });
  chat.show(facts('Keys', [...KEYS]));
  chat.show(facts('Commands', commands));
}

export async function status(chat: Chat): Promise<void> {
  const info = await chat.send({ type: 'info' });
  const pairs = Object.entries({
    provider: info.provider,
    model: info.model,
    effort: info.effort,
    mode: info.mode,
    sandbox: info.sandbox?.name ?? info.sandbox?.problem,
    profile: info.profile,
    folder: info.cwd,
    branch: info.branch,
    steps: String(chat.view.past.steps.all.length),
    session: info.sessionId,
    journal: info.path,
  });
  const known = pairs.filter((pair): pair is [string, string] => Boolean(pair[1]));
  chat.show(facts('Status', known));
  for (const { heading, lines } of describeFindings(info.findings, info.cwd)) {
    chat.show(
      facts(
        heading,
        lines.map((line) => ['', line]),
      ),
    );
  }
}

export function cost(chat: Chat): void {
  const { usage, costUsd } = chat.view.spent;
  const { sideTotals, rewoundTotals, all } = chat.view.past.steps;
  const cache = `${tokens(usage.cacheRead)} read from the cache, ${tokens(usage.cacheWrite)} written to it`;
  const pairs: [string, string][] = [
    ['total', `${dollars(costUsd)} for ${count(all.length, 'step')}`],
    ['summaries', `${dollars(sideTotals.costUsd)} of that`],
  ];
  if (rewoundTotals.costUsd) pairs.push(['rewound', `${dollars(rewoundTotals.costUsd)} of that`]);
  pairs.push(['input', `${tokens(promptTokens(usage))} tokens: ${cache}`]);
  pairs.push(['output', `${tokens(usage.output)} tokens`]);
  chat.show(facts('Cost', pairs));
}

export async function context(chat: Chat): Promise<void> {
  const sizes = Object.entries(await chat.send({ type: 'context' }));
  const chars = sizes.reduce((sum, [, size]) => sum + size, 0);
  const used = chat.view.past.contextTokens || Math.round(chars / 4);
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
