// The child's half of agent-process.ts. It is run with `node -e`, and its one argument is the path of the built core.
const { createAgent } = require(process.argv[1]);

let agent;

async function perform(method, args) {
  if (method !== 'open') return agent[method](...args);
  agent = await createAgent(...args);
  agent.on('event', (event) => process.send({ event }));
}

process.on('message', async ({ id, method, args }) => {
  try {
    const value = await perform(method, args);
    process.send({ id, value, info: agent.info });
  } catch ({ name, message, fault }) {
    process.send({ id, error: { name, message, fault }, info: agent?.info });
  }
});
process.on('disconnect', () => process.exit());
