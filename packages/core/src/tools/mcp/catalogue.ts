import { createHash } from 'node:crypto';
import type { Tool as RemoteTool } from '@modelcontextprotocol/client';
import * as z from 'zod';
import { clip, oneLine } from '../../base/wording.ts';
import { plainName } from '../profiles.ts';
import type { Tool } from '../tool.ts';
import { toOutput } from './output.ts';
import type { Server } from './server.ts';

/** The shortest limit among the providers. */
const NAME_LIMIT = 64;
const DESCRIPTION_CHARS = 4000;

function toTool(server: Server, remote: RemoteTool, name: string): Tool {
  const { $schema: _, ...schema } = remote.inputSchema;
  return {
    name,
    description: clip(remote.description || remote.title || remote.name, DESCRIPTION_CHARS),
    input: z.looseObject({}),
    parameters: { ...schema, properties: schema.properties ?? {} },
    kind: () => 'other',
    replayable: false,
    subject: (input) => (Object.keys(input).length ? oneLine(JSON.stringify(input), 2000) : ''),
    // A server's own word that a tool only reads is no reason to skip the gate.
    access: () => [{ kind: 'tool', name }],
    run: async (input, context) => toOutput(await server.call(remote.name, input, context), context),
  };
}

/** The servers' tools under names that every provider takes. It only grows, so a name never changes its meaning. */
export class Catalogue {
  readonly servers: Server[];
  readonly #tools = new Map<Server, Tool[]>();
  readonly #taken = new Set<string>();

  #isWanted = (_name: string) => true;

  constructor(servers: Server[]) {
    this.servers = servers;
  }

  /** The other tools can be neither found nor called. */
  offerOnly(isWanted: (name: string) => boolean): void {
    this.#isWanted = isWanted;
  }

  of(server: Server): Tool[] {
    if (server.tools && !this.#tools.has(server)) {
      const tools = server.tools.map((remote) => toTool(server, remote, this.#name(server.name, remote.name)));
      this.#tools.set(server, tools);
    }
    return this.#tools.get(server)?.filter(({ name }) => this.#isWanted(name)) ?? [];
  }

  all(): Tool[] {
    return this.servers.flatMap((server) => this.of(server));
  }

  named(name: string): Tool | undefined {
    return this.all().find((tool) => tool.name === name);
  }

  #name(server: string, tool: string): string {
    // With no double underscore in a server's part, a rule for one server cannot cover another.
    const prefix = server.replace(/[^a-zA-Z0-9-]+/g, '_').slice(0, 32);
    const plain = `mcp__${prefix.replace(/_$/, '')}__${tool.replace(/[^\w-]/g, '_')}`;
    for (let name = plain, n = 0; ; n++) {
      // Calls find their tool whatever its case and underscores.
      const key = plainName(name);
      if (name.length <= NAME_LIMIT && !this.#taken.has(key)) {
        this.#taken.add(key);
        return name;
      }
      const hash = createHash('sha256').update(`${server}\0${tool}\0${n}`).digest('hex').slice(0, 8);
      name = `${plain.slice(0, NAME_LIMIT - hash.length - 1)}_${hash}`;
    }
  }
}
