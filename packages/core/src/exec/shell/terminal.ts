// A command with a terminal is a piped one with a small program in between. That way the terminal is made inside the
// sandbox, where the command meets the same servers and files as every other.

import { createRequire } from 'node:module';
import { shellQuote } from '../../base/shell-quote.ts';
import { BOOT } from './state.ts';

const BRIDGE = `
const [, library, ...args] = process.argv;
const terminal = require(library).spawn('bash', args, { name: 'xterm-256color', cols: 120, rows: 40 });
terminal.onData((text) => process.stdout.write(text));
process.stdin.setEncoding('utf8').on('data', (text) => terminal.write(text.replace(/\\r?\\n/g, '\\r')));
terminal.onExit(({ exitCode, signal }) => process.exit(signal ? 128 + signal : exitCode));`;

export function onTerminal(script: string): string {
  let library: string;
  try {
    library = createRequire(import.meta.filename).resolve('node-pty');
  } catch {
    throw new Error('tty is not available, since node-pty is not installed.');
  }
  return `exec ${[process.execPath, '-e', BRIDGE, '--', library, '--norc', '-c', BOOT, 'bash', script].map(shellQuote).join(' ')}`;
}
