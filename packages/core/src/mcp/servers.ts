import type { Settings } from '../config/settings.ts';
import type { Tool } from '../tools/tool.ts';

export class McpServers {
  readonly #names: string[];

  constructor(settings: Settings, _root: string, notify: (text: string) => void) {
    this.#names = Object.keys(settings.mcpServers);
    notify('This build cannot start MCP servers.');
  }

  async tools(_signal: AbortSignal): Promise<Tool[]> {
    return [];
  }

  status(): { name: string; state: string; tools: number }[] {
    return this.#names.map((name) => ({ name, state: 'not started', tools: 0 }));
  }

  async close(): Promise<void> {}
}
