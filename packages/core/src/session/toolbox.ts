import { setImmediate } from 'node:timers/promises';
import * as z from 'zod';
import { keysAsSecrets, type Secret } from '../base/redact.ts';
import { wildcard } from '../base/wildcard.ts';
import { oneLine } from '../base/wording.ts';
import type { Settings } from '../config/settings.ts';
import type { AgentOptions, CommandOf, Live, ToolOutput } from '../protocol/index.ts';
import type { McpServers, PromptCommand } from '../tools/mcp/servers.ts';
import { ALL_TOOLS, chooseTools } from '../tools/profiles.ts';
import type { Tool } from '../tools/tool.ts';

type HostTool = NonNullable<AgentOptions['hostTools']>[number];

interface ToolboxParts {
  settings: Settings;
  root: string;
  options: AgentOptions;
  /** The tool that starts subagents, if the project has named ones. */
  agentTool?: Tool;
  emit(event: Live): void;
  redactFromNowOn(secrets: Secret[]): void;
}

function warningsAboutHooks({ hooks }: Settings, hostTools: HostTool[]): string[] {
  const known = [...ALL_TOOLS, ...hostTools].map(({ name }) => name);
  const patterns = Object.values(hooks).flatMap((list) => list.flatMap(({ tools = [] }) => tools));
  // The tools of MCP servers are not known yet, and a pattern with a star can mean one of them.
  const unknown = patterns.filter((pattern) => !/^mcp_|\*/.test(pattern) && !known.includes(pattern));
  return unknown.map(
    (name) => `A hook waits for the tool "${name}", which Tarn does not have. \`tarn tools\` lists them.`,
  );
}

/** Every built-in tool, whatever the model prefers. Of two with one name, the profile's is taken. */
function withAllOthers(ofProfile: Tool[]): Tool[] {
  const all = [...ofProfile, ...ALL_TOOLS];
  const distinct = all.filter((tool) => all.find(({ name }) => name === tool.name) === tool);
  return [...new Set(distinct)].map((tool) => (tool.suits ? { ...tool, suits: undefined } : tool));
}

async function startMcpServers({ settings, root, emit, redactFromNowOn }: ToolboxParts): Promise<McpServers> {
  // The host can listen only once the session is open, and would miss the notice of a server that fails at once.
  await setImmediate();
  const { McpServers } = await import('../tools/mcp/servers.ts');
  return new McpServers({
    settings,
    root,
    notify: (text) => emit({ type: 'notice', text }),
    hideKeys: (keys) => redactFromNowOn(keysAsSecrets(keys)),
  });
}

/** A session's tools: its profile's, the host's and those of MCP servers. The list is fixed at the first request. */
export class Toolbox {
  readonly mcp: Promise<McpServers> | undefined;
  readonly warnings: string[] = [];
  readonly #withoutMcp: Tool[];
  readonly #emit: (event: Live) => void;
  readonly #hostCalls = new Map<string, (output: ToolOutput) => void>();
  readonly #only: readonly string[] | undefined;
  #all: Tool[] | undefined;
  #servers: McpServers | undefined;

  constructor(parts: ToolboxParts) {
    const { settings, options, agentTool, emit } = parts;
    const { hostTools = [] } = options;
    this.#emit = emit;
    this.#only = settings.onlyTools;
    const ofProfile = chooseTools(settings.profile, settings.tools, this.warnings);
    const builtIn = settings.onlyTools ? withAllOthers(ofProfile) : ofProfile;
    const chosen = builtIn.map((tool) => (tool.name === agentTool?.name ? agentTool : tool));
    const notReplaced = chosen.filter(({ name }) => !hostTools.some((tool) => tool.name === name));
    this.#withoutMcp = [...notReplaced, ...hostTools.map((tool) => this.#hostTool(tool))];
    this.warnings.push(...warningsAboutHooks(settings, hostTools));
    const usesMcp = Object.keys(settings.mcpServers).length > 0 && !options.script && options.copy !== 'sealed';
    this.mcp = usesMcp ? startMcpServers(parts) : undefined;
  }

  /** The prompts of the MCP servers that have started. */
  get prompts(): PromptCommand[] {
    return this.#servers?.prompts() ?? [];
  }

  /** Calls `listener` once the MCP servers have started, if they have prompts. */
  async whenPromptsKnown(listener: () => void): Promise<void> {
    this.#servers = await this.mcp;
    await this.#servers?.started();
    if (this.prompts.length) listener();
  }

  /** Empty until `fix` has been called. */
  get tools(): Tool[] {
    return this.#all ?? [];
  }

  /** Waits for the MCP servers the first time, and gives the same list from then on. */
  async fix(signal: AbortSignal): Promise<Tool[]> {
    if (this.#all) return this.#all;
    const servers = await this.mcp;
    const isWanted = (name: string) =>
      this.#only?.some((pattern) => wildcard(pattern.toLowerCase()).test(name.toLowerCase())) ?? true;
    const served = (await servers?.tools(signal, isWanted)) ?? [];
    signal.throwIfAborted();
    this.#all = [...this.#withoutMcp.filter(({ name }) => isWanted(name)), ...served];
    return this.#all;
  }

  callHost(callId: string, name: string, input: unknown, signal: AbortSignal): Promise<ToolOutput> {
    return new Promise<ToolOutput>((resolve, reject) => {
      this.#hostCalls.set(callId, resolve);
      signal.addEventListener('abort', reject);
      this.#emit({ type: 'host_call', callId, name, input });
    }).finally(() => this.#hostCalls.delete(callId));
  }

  takeHostResult({ callId, text, isError }: CommandOf<'host_result'>): void {
    const resolve = this.#hostCalls.get(callId);
    resolve?.(isError ? { text, headline: 'failed', outcome: 'failed' } : { text, headline: 'done' });
  }

  #hostTool({ name, description, parameters, readOnly }: HostTool): Tool {
    return {
      name,
      description,
      parameters,
      input: z.looseObject({}),
      kind: () => 'other',
      replayable: false,
      subject: (input) => oneLine(JSON.stringify(input), 200),
      access: () => (readOnly ? [] : [{ kind: 'tool', name }]),
      run: (input, { callId, signal }) => this.callHost(callId, name, input, signal),
    };
  }
}
