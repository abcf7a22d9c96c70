// Each service counts tokens in its own way. These replies have their shapes, with made-up numbers.
import { pathToFileURL } from 'node:url';
import { setup } from '@tarn/testkit/vitest';
import { expect, test } from 'vitest';
import { useChromium } from '../test/pages.ts';

const visit = useChromium();

function chatReply(lastChunk: object) {
  const answer = { choices: [{ index: 0, delta: { role: 'assistant', content: 'Hi.' }, finish_reason: 'stop' }] };
  return [answer, { choices: [], ...lastChunk }, '[DONE]'];
}

function responsesReply(usage: object) {
  const item = { type: 'message', id: 'm', role: 'assistant', content: [{ type: 'output_text', text: 'Hi.' }] };
  return [
    { type: 'response.output_item.done', output_index: 0, item },
    { type: 'response.completed', response: { id: 'r', status: 'completed', output: [item], usage } },
  ];
}

/** Anthropic gives the counts twice, and the later ones are the totals. */
function anthropicReply(usage: object) {
  return [
    {
      type: 'message_start',
      message: { id: 'm', role: 'assistant', content: [], usage: { ...usage, output_tokens: 2 } },
    },
    { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
    { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: 'Hi.' } },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage },
    { type: 'message_stop' },
  ];
}

const COUNTS = { prompt_tokens: 800, completion_tokens: 90, total_tokens: 890 };
const CACHED = { prompt_tokens_details: { cached_tokens: 600 } };
const REASONED = { completion_tokens_details: { reasoning_tokens: 70 } };

/** Each stands for 800 tokens in, of which 600 came from the cache, and 90 out. */
const REPLIES = {
  anthropic: anthropicReply({
    input_tokens: 50,
    cache_creation_input_tokens: 150,
    cache_read_input_tokens: 600,
    output_tokens: 90,
  }),
  openai: responsesReply({
    input_tokens: 800,
    input_tokens_details: { cached_tokens: 600 },
    output_tokens: 90,
    output_tokens_details: { reasoning_tokens: 70 },
    total_tokens: 890,
  }),
  deepseek: chatReply({
    usage: { ...COUNTS, ...CACHED, ...REASONED, prompt_cache_hit_tokens: 600, prompt_cache_miss_tokens: 200 },
  }),
  groq: chatReply({ x_groq: { usage: { ...COUNTS, ...CACHED, queue_time: 0.01 } } }),
  together: chatReply({ usage: { ...COUNTS, cached_tokens: 600 } }),
  google: chatReply({ usage: { ...COUNTS, ...CACHED, ...REASONED, completion_tokens: 20 } }),
  openrouter: chatReply({ usage: { ...COUNTS, ...CACHED, ...REASONED, cost: 0.25, is_byok: false } }),
};

test.each(Object.entries(REPLIES))(
  'the totals of a reply from %s, in its session and in its trajectory',
  async (provider, events) => {
    const { project } = await setup([{ events }], { provider });
    expect((await project.run(['-p', 'hi', '--trajectory-file', 't.json'])).code).toBe(0);
    await project.run(['export', '-o', 'run.html']);
    const { page, see, click } = await visit(pathToFileURL(project.path('run.html')));
    const expectTotals = async () => {
      await click('Overview');
      await see('Tokens in\n800\nTokens out\n90\nFrom cache\n75%', '.totals');
      if (provider === 'openrouter') await see('$0.25', '.totals');
    };
    await expectTotals();
    await page.locator('.sidebar [type=file]').setInputFiles(project.path('t.json'));
    await page.waitForURL(/steps$/);
    await expectTotals();
  },
);
