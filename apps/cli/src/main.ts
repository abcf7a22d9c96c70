import { prestart, whyUnsupported } from '@tarn/core';
import { EXIT_CODES } from './exit-codes.ts';

/** The first words after which no agent is opened at once, so that starting its worker early would be wasted. */
const NO_AGENT = /^(-V|--version|-h|--help|help|export|sessions|tools|show-config|trust|mcp|doctor|demo|serve)$/;

const unsupported = whyUnsupported();
if (unsupported) {
  console.error(unsupported);
  process.exit(EXIT_CODES.usage);
}

const args = process.argv.slice(2);
if (!NO_AGENT.test(args[0] ?? '')) prestart();
import('./dispatch.ts').then(({ runAndExit }) => runAndExit(args));
