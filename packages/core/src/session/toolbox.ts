import * as z from 'zod';
import { oneLine } from '../base/wording.ts';
import type { CommandOf, ToolOutput } from '../protocol/index.ts';
import type { McpServers } from '../tools/mcp/servers.ts';
import { ALL_TOOLS, chooseTools } from '../tools/profiles.ts';
import type { Tool } from '../tools/tool.ts';
import type { SessionParts } from './open-session.ts';

/** A session's tools: its profile's, the host's and those of MCP servers. The list is fixed at the first request. */
export class Toolbox {
  readonly mcp: Promise<McpServers> | undefined;
  tools: Tool[] = [];
  readonly #own: Tool[];
  readonly #parts: SessionParts;
  readonly #hostCalls = new Map<string, (output: ToolOutput) => void>();

  constructor(parts: SessionParts) {
    const { settings, info, recorder, options } = parts;
    this.#parts = parts;
    this.#own = chooseTools(info.profile, settings.tools, info.warnings);
    const known = [...ALL_TOOLS, ...(options.hostTools ?? [])].map(({ name }) => name);
    for (const pattern of Object.values(settings.hooks).flatMap((hooks) => hooks.flatMap(({ tools = [] }) => tools)))
      if (!/^mcp_|\*/.test(pattern) && !known.includes(pattern))
        info.warnings.push(
          `A hook waits for the tool "${pattern}", which Tarn does not have. \`tarn tools\` lists them.`,
        );
    // The host wrote its tools, and so has allowed them.
    settings.permissions.allow.push(...(options.hostTools ?? []).map(({ name }) => `tool(${name})`));
    if (!Object.keys(settings.mcpServers).length || options.script || options.copy === 'sealed') return;
    const notify = (text: string) => recorder.emit({ type: 'notice', text });
    this.mcp = import('../tools/mcp/servers.ts').then(({ McpServers }) => new McpServers(settings, info.cwd, notify));
  }

  async settle(signal: AbortSignal): Promise<Tool[]> {
    if (this.tools.length) return this.tools;
    const { options } = this.#parts;
    const hosted = (options.hostTools ?? []).map((tool) => this.#hostTool(tool));
    const served = (await (await this.mcp)?.tools(signal)) ?? [];
    signal.throwIfAborted();
    this.tools = [...this.#own.filter(({ name }) => !hosted.some((tool) => tool.name === name)), ...hosted, ...served];
    return this.tools;
  }

  callHost(callId: string, name: string, input: unknown, signal?: AbortSignal): Promise<ToolOutput> {
    return new Promise<ToolOutput>((resolve, reject) => {
      this.#hostCalls.set(callId, resolve);
      signal?.addEventListener('abort', reject);
      this.#parts.recorder.emit({ type: 'host_call', callId, name, input });
    }).finally(() => this.#hostCalls.delete(callId));
  }

  takeHostResult({ callId, text, isError }: CommandOf<'host_result'>): void {
    this.#hostCalls.get(callId)?.({ text, isError, headline: isError ? 'failed' : 'done' });
  }

  #hostTool({
    name,
    description,
    parameters,
    readOnly,
  }: NonNullable<SessionParts['options']['hostTools']>[number]): Tool {
    return {
      name,
      description,
      parameters,
      input: z.looseObject({}),
      subject: (input) => oneLine(JSON.stringify(input), 200),
      access: () => (readOnly ? [] : [{ kind: 'tool', name }]),
      run: (input, { callId, signal }) => this.callHost(callId, name, input, signal),
    };
  }
}
