// A whole frontend: node examples/readline.mjs
import { createInterface } from 'node:readline';
import { createAgent, describeAccess, printable } from '@tarn/core';

const input = createInterface({ input: process.stdin, output: process.stdout });
const lines = input[Symbol.asyncIterator]();
const write = (text) => process.stdout.write(printable(text));

async function ask(question) {
  input.setPrompt(question);
  input.prompt();
  return (await lines.next()).value;
}

const agent = await createAgent({ approvals: true });
input.on('SIGINT', () => agent.interrupt());

agent.on('event', async (event) => {
  if (event.type === 'text_delta') write(event.text);
  if (event.type === 'tool_call') write(`\n* ${event.name} ${event.subject}\n`);
  if (event.type === 'approval_request') {
    write(`${describeAccess(event)}\n${event.reason}\n`);
    const allow = (await ask('Allow? (y or n) ')) === 'y';
    await agent.send({ type: 'approve', callId: event.callId, allow });
  }
});

for (let text = await ask('> '); text !== undefined; text = await ask('> ')) {
  if (!text.trim()) continue;
  const result = await agent.prompt(text);
  write(result.status === 'done' ? '\n' : `\n${result.text}\n`);
}
await agent.close();
