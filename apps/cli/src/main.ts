import { prestart } from '@tarn/core';

const NO_AGENT = /^(-V|--version|-h|--help|help|export|sessions|tools|show-config|trust|doctor|demo|serve)$/;

const args = process.argv.slice(2);
if (!NO_AGENT.test(args[0] ?? '')) prestart();
import('./dispatch.ts').then(({ runAndExit }) => runAndExit(args));
