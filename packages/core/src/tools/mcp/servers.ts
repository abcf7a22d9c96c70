import { within } from '../../base/within.ts';
import { clip } from '../../base/wording.ts';
import type { SessionInfo } from '../../protocol/index.ts';
import { schemaOf, type Tool } from '../tool.ts';
import { Catalogue } from './catalogue.ts';
import type { Host } from './host.ts';
import { onDemandTools } from './on-demand.ts';
import { asCommand } from './prompts.ts';
import { Server } from './server.ts';

const WAIT_SECONDS = 10;
/** What the servers' schemas may add to every request. */
const LISTED_CHARS = 16_000;
const LISTED_TOOLS = 64;
const INSTRUCTIONS_CHARS = 4000;

export interface PromptCommand {
  command: SessionInfo['skills'][number];
  text(typed: string, signal: AbortSignal): Promise<string>;
}

const hasBareArray = (value: unknown): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (('type' in value && value.type === 'array' && !('items' in value)) || Object.values(value).some(hasBareArray));

/** Valid JSON Schema over which some providers refuse the whole request. */
const isAwkward = ({ parameters = {} }: Tool) =>
  ['anyOf', 'oneOf', 'allOf', 'enum', 'not'].some((keyword) => keyword in parameters) ||
  Object.keys(parameters.properties ?? {}).some((name) => !/^[\w.-]{1,64}$/.test(name)) ||
  hasBareArray(parameters);

/** A session's MCP servers, which start in the background. */
export class McpServers {
  readonly #servers: Server[];
  readonly #catalogue: Catalogue;
  readonly #notify: (text: string) => void;
  readonly #deadline = Date.now() + WAIT_SECONDS * 1000;

  constructor(host: Host) {
    const { settings, notify } = host;
    this.#servers = Object.entries(settings.mcpServers).map(([name, config]) => new Server(name, config, host));
    this.#catalogue = new Catalogue(this.#servers);
    this.#notify = notify;
  }

  /** What is too large to list, or not there by the deadline, the model reaches on demand. */
  async tools(signal: AbortSignal, isWanted: (name: string) => boolean): Promise<Tool[]> {
    this.#catalogue.offerOnly(isWanted);
    await within(Math.max(0, this.#deadline - Date.now()), this.started(), signal);
    const listed: Tool[] = [];
    const unlisted: Server[] = [];
    for (const server of this.#servers) {
      const all = this.#catalogue.of(server);
      const plain = all.filter((tool) => !isAwkward(tool));
      const together = [...listed, ...plain];
      const fits = together.length <= LISTED_TOOLS && JSON.stringify(together.map(schemaOf)).length <= LISTED_CHARS;
      const late = server.state === 'starting';
      if (fits) listed.push(...plain);
      if (!fits || late || plain.length < all.length) unlisted.push(server);
      if (late && !signal.aborted)
        this.#notify(`The MCP server ${server.name} has not answered in ${WAIT_SECONDS} s. Going on while it starts.`);
    }
    return unlisted.length ? [...listed, ...onDemandTools(this.#catalogue, unlisted)] : listed;
  }

  /** Resolves when each server is ready or has failed. */
  started(): Promise<unknown> {
    return Promise.all(this.#servers.map((server) => server.started));
  }

  /** For the system prompt: what each server whose tools are on offer says of them. */
  instructions(): string[] {
    return this.#servers.flatMap((server) => {
      const text = server.offer?.instructions?.trim();
      if (!text || !this.#catalogue.of(server).length) return [];
      return `The MCP server ${server.name} says this about using its tools:\n${clip(text, INSTRUCTIONS_CHARS)}`;
    });
  }

  prompts(): PromptCommand[] {
    return this.#servers.flatMap((server) =>
      (server.offer?.prompts ?? []).map(
        (prompt): PromptCommand => ({
          command: asCommand(server.name, prompt),
          text: (typed, signal) => server.prompt(prompt, typed, signal),
        }),
      ),
    );
  }

  status(): { name: string; state: string; tools: number }[] {
    return this.#servers.map(({ name, status, tools }) => ({ name, state: status, tools: tools?.length ?? 0 }));
  }

  async close(): Promise<void> {
    await Promise.all(this.#servers.map((server) => server.close()));
  }
}
