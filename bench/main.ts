// Times the built program against the scripted model: npm run bench [-- SUITE...]

import { cpus } from 'node:os';
import { acp } from './acp.ts';
import { chat } from './chat.ts';
import { headless } from './headless.ts';
import { http } from './http.ts';
import { many } from './many.ts';
import type { Suite } from './measure.ts';
import { comparePeers } from './peers/compare.ts';
import { safety } from './safety.ts';
import { compareOnTasks } from './tasks/compare.ts';
import { tools } from './tools.ts';
import { web } from './web.ts';

const SUITES: Record<string, Suite> = { headless, tools, chat, safety, web, http, acp, many };

if (process.argv[2] === 'peers') process.exit(await comparePeers(process.argv.slice(3)));
if (process.argv[2] === 'tasks') {
  await compareOnTasks(process.argv.slice(3));
  process.exit(0);
}

console.log(
  `Node ${process.version}, ${cpus().length} cores, ${cpus()[0]?.model}\n\n| Measure | Result |\n| --- | --- |`,
);
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SUITES)) {
  const suite = SUITES[name];
  if (!suite) throw new Error(`There is no suite "${name}". Choose from: ${Object.keys(SUITES).join(', ')}.`);
  for await (const [measure, ...figures] of suite()) console.log(`| ${measure} | ${figures.join(', ')} |`);
}
