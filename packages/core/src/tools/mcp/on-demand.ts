// Two small tools that stand in for any number of servers' tools, so that the request's prefix stays short and fixed.
import * as z from 'zod';
import { clip, count } from '../../base/wording.ts';
import { defineTool, schemaOf, type Tool } from '../tool.ts';
import type { Catalogue } from './catalogue.ts';
import type { Server } from './server.ts';

const SCHEMAS_SHOWN = 5;
const NAMES_CHARS = 20_000;

/** The best first. A word counts for more in a name than in a description, and for less the more tools have it. */
function search(tools: Tool[], query: string): Tool[] {
  const scores = new Map<Tool, number>();
  for (const word of new Set(query.toLowerCase().match(/[\p{L}\p{N}]+/gu))) {
    const has = (text: string) => Number(text.toLowerCase().includes(word));
    const hits = tools.filter(({ name, description }) => has(name) || has(description));
    for (const tool of hits)
      scores.set(tool, (scores.get(tool) ?? 0) + (3 * has(tool.name) + has(tool.description)) / hits.length);
  }
  return [...scores].sort((a, b) => b[1] - a[1]).map(([tool]) => tool);
}

const namesOf = (tools: Tool[]) => clip(tools.map(({ name }) => name).join(', '), NAMES_CHARS);

export function onDemandTools(catalogue: Catalogue, unlisted: Server[]): Tool[] {
  const find = defineTool({
    name: 'mcp_find',
    description: `Find tools of the MCP servers ${unlisted.map(({ name }) => name).join(', ')}, to run with mcp_call. Keywords or a tool's name give the schemas of the best ${SCHEMAS_SHOWN}. With no query, lists every name.`,
    input: z.object({ query: z.string().max(500).default('') }),
    kind: () => 'other',
    replayable: false,
    subject: ({ query }) => query,
    access: () => [],
    async run({ query }) {
      const exact = catalogue.named(query.trim());
      const found = exact ? [exact] : search(catalogue.all(), query);
      const others = found.slice(SCHEMAS_SHOWN);
      const lines = found.length
        ? found.slice(0, SCHEMAS_SHOWN).map((tool) => JSON.stringify(schemaOf(tool)))
        : unlisted.map((server) => `${server.name} (${server.status}): ${namesOf(catalogue.of(server)) || 'no tools'}`);
      if (others.length) lines.push(`Also matching: ${namesOf(others.slice(0, 30))}`);
      if (query && !found.length) lines.unshift('Nothing matches. These are all the tools:');
      return { text: lines.join('\n'), headline: query ? count(found.length, 'match', 'matches') : 'listed' };
    },
  });
  const call = defineTool({
    name: 'mcp_call',
    description: 'Run an MCP tool. Get its exact name and the schema of its arguments from mcp_find first.',
    input: z.object({
      // Checked here, so that nobody is asked to approve a tool that does not exist.
      name: z.string().refine((name) => catalogue.named(name), 'there is no such tool; look it up with mcp_find'),
      arguments: z.looseObject({}).default({}),
    }),
    kind: () => 'other',
    replayable: false,
    passesOn: ({ name, arguments: input }) => ({ tool: name, input }),
    subject: ({ name, arguments: input }) => `${name} ${catalogue.named(name)?.subject(input)}`.trim(),
    access: ({ name }) => [{ kind: 'tool', name }],
    run: ({ name, arguments: input }, context) => (catalogue.named(name) as Tool).run(input, context),
  });
  return [find, call];
}
