// The flags that several commands share.
import { EFFORTS, MODES, PROFILES, RULE, RULE_HELP } from '@tarn/core';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { OUTPUTS } from './reporter.ts';

export function parseCount(text: string): number {
  const value = Number(text);
  if (value > 0 && Number.isSafeInteger(value)) return value;
  throw new InvalidArgumentError('It must be a positive whole number.');
}

export function parseAmount(text: string): number {
  const value = Number(text);
  if (value > 0 && Number.isFinite(value)) return value;
  throw new InvalidArgumentError('It must be a positive number.');
}

export const collect = (value: string, values: string[] = []) => [...values, value];

const addNames = (list: string, names: string[] = []) => [...names, ...list.split(/[\s,]+/).filter(Boolean)];

function addRule(rule: string, rules?: string[]): string[] {
  if (RULE.test(rule)) return collect(rule, rules);
  throw new InvalidArgumentError(`Here ${RULE_HELP}.`);
}

/** With `letters`, the flags have Trae's short forms too, in which -p is the provider. */
export function addSettings(command: Command, { letters = true } = {}): Command {
  const flag = (letter: string, name: string) => (letters ? `-${letter}, ${name}` : name);
  return command
    .option(flag('p', '--provider <name>'), 'anthropic, openai, openrouter, ollama, ... (default: the one with a key)')
    .option(
      flag('m', '--model <id>'),
      "the model (default: the provider's); attempts and batches take several",
      collect,
    )
    .addOption(new Option('--effort <level>', 'how hard the model reasons (default: medium)').choices(EFFORTS))
    .option('--base-url <url>', "the provider's address")
    .option(flag('k', '--api-key <key>'), 'the key; other users can see it in ps, so prefer a variable')
    .option('--config-file <path>', 'read this in place of ./trae_config.json')
    .option(flag('w', '--working-dir <path>'), 'the folder to work in')
    .option('--add-dir <path>', 'another folder to work in, which undo covers too', collect)
    .option('--max-steps <n>', 'model replies allowed in a turn (default: 200)', parseCount)
    .option('--max-cost <dollars>', 'stop once this much has been spent', parseAmount)
    .addOption(new Option('--profile <name>', 'the set of tools').choices(PROFILES))
    .addOption(new Option('--mode <mode>', 'what runs without a question (default: auto)').choices(MODES))
    .addOption(
      new Option('--tool-format <format>', 'react is for a model with no tool calling').choices(['native', 'react']),
    )
    .option('--tools <names>', 'offer exactly these tools, such as read_file,ripgrep', addNames)
    .addOption(new Option('--system-prompt <text>', "in place of Tarn's own guidance").conflicts('systemPromptFile'))
    .option('--system-prompt-file <path>', 'the same, from a file')
    .addOption(
      new Option('--append-system-prompt <text>', 'add this to the system prompt').conflicts('appendSystemPromptFile'),
    )
    .option('--append-system-prompt-file <path>', 'the same, from a file')
    .option('--mcp-config <file>', 'start the MCP servers of this file, which needs no trust')
    .option('--allow <rule>', "let this through without a question, such as 'run(npm test)'", addRule)
    .option('--deny <rule>', "never allow this, such as 'read(.env)'", addRule);
}

export function addFileFlags(command: Command, { letters = true } = {}): Command {
  return command
    .option(`${letters ? '-t, ' : ''}--trajectory-file <path>`, 'write the steps there, as a Trae trajectory')
    .option('--patch-path <path>', 'write the changes there, as a git patch')
    .option('--must-patch', 'do not finish until something other than tests has changed');
}

export function addResumeFlags(command: Command): Command {
  return command
    .addOption(new Option('-c, --continue', "continue this folder's latest session").conflicts('resume'))
    .option('--resume [id]', 'continue the session with this id; without one, the chat offers a list')
    .option('--fork', 'continue a copy of that session');
}

export const outputFlag = (): Option =>
  new Option('--output <format>', 'what goes to stdout').choices(OUTPUTS).default('text');

export function addRunFlags(command: Command): Command {
  return addResumeFlags(command)
    .addOption(outputFlag())
    .option('--timeout <seconds>', 'stop after this long, with the status limit', parseAmount)
    .option('--output-schema <file>', 'a JSON Schema that the answer must match')
    .option('--stdin', 'wait for stdin to end, however slow it is');
}
