// A tool of the host's own, and an answer as data: node examples/custom-tool.mjs
import { createAgent, defineTool } from '@tarn/core';
import * as z from 'zod';

const stock = new Map([
  ['bolts', 120],
  ['nuts', 8],
]);

const countStock = defineTool({
  name: 'count_stock',
  description: 'How many of an item are in stock.',
  input: z.object({ item: z.string() }),
  readOnly: true,
  run: ({ item }) => ({ item, count: stock.get(item) ?? 0 }),
});

const agent = await createAgent({ tools: [countStock], profile: 'minimal', mode: 'read-only' });
const outputSchema = z.object({ reorder: z.array(z.string()) });
const result = await agent.prompt('Of bolts and nuts, which have fewer than 10 in stock?', { outputSchema });
console.log(result.output ?? result.text);
await agent.close();
