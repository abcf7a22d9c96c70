// Turns a permission rule of Claude Code's into Tarn's. What restricts may come out wider, and what allows never does.
import type { Effect } from '../permissions.ts';
import { mcpToolPattern, toolsRestrictedBy } from './tool-names.ts';

/** The folders from which a file's paths start, each as a path from the workspace's root or from `~`. */
export interface Anchors {
  /** For `/path`. */
  slash: string;
  /** For `./path` and `path`. */
  dot: string;
}

const READERS = ['read', 'grep', 'glob', 'ls', 'notebookread'];
const WRITERS = ['edit', 'multiedit', 'write', 'notebookedit'];
/** As in `Bash(run_in_background:true)` and `Agent(model:opus)`. */
const ON_A_PARAMETER = /^\w+:(?!\*$)/;

function translatePath(effect: Effect, written: string, anchors: Anchors): string {
  if (written.startsWith('//')) return written.slice(1);
  if (written.startsWith('~')) return written;
  if (written.startsWith('/')) return anchors.slash + written;
  if (written.startsWith('./')) return anchors.dot + written.slice(1);
  // As in .gitignore, a lone name is that name at any depth.
  const name = written.replace(/^\*\*\/|\/(\*\*)?$/g, '');
  return effect !== 'allow' && !name.includes('/') ? name : `${anchors.dot}/${written}`;
}

function translateCommand(effect: Effect, written: string): string | undefined {
  // A command is judged by its words, in which the shell has removed such backslashes.
  if (effect !== 'allow') return `run(${written.replace(/\\([:()])/g, '$1')})`;
  // Tarn allows each part of a command line by itself.
  if (/[|;&<>]/.test(written)) return undefined;
  return written.endsWith('*') ? `run(${written})` : `run(${written} $)`;
}

function translateWholeTool(effect: Effect, name: string): string[] {
  const lowerName = name.toLowerCase();
  const mcpTools = mcpToolPattern(name);
  if (mcpTools) return [`tool(${mcpTools})`];
  if (effect === 'allow') {
    if (lowerName === 'bash') return ['run(*)'];
    if (READERS.includes(lowerName)) return ['read(.)'];
    return WRITERS.includes(lowerName) ? ['write(.)'] : [];
  }
  if (lowerName === 'skill' || lowerName === 'slashcommand') return ['tool(skill:*)'];
  const tools = name === '*' ? [name] : toolsRestrictedBy(name);
  return tools.map((tool) => `tool(${tool})`);
}

function translateSpecified(effect: Effect, tool: string, specifier: string, anchors: Anchors): string | undefined {
  if (tool === 'bash') return ON_A_PARAMETER.test(specifier) ? undefined : translateCommand(effect, specifier);
  if (READERS.includes(tool) || WRITERS.includes(tool)) {
    // An exception to an earlier pattern. Without it, that pattern merely holds for more.
    if (specifier.startsWith('!')) return undefined;
    return `${READERS.includes(tool) ? 'read' : 'write'}(${translatePath(effect, specifier, anchors)})`;
  }
  if (tool === 'webfetch') {
    const host = /^domain:\s*([^\s/]+)$/i.exec(specifier)?.[1];
    return host && `host(${host})`;
  }
  if (effect === 'allow') return undefined;
  if (tool === 'agent' || tool === 'task')
    return ON_A_PARAMETER.test(specifier) ? undefined : `tool(agent:${specifier})`;
  if (tool === 'skill' || tool === 'slashcommand') return `tool(skill:${specifier.replace(/^\/|[ :]\*$/g, '')})`;
  return undefined;
}

/** Empty if the rule can match nothing that Tarn does. */
export function translateRule(effect: Effect, rule: string, anchors: Anchors): string[] {
  const [, name, specifier] = /^\s*([\w*.-]+)\s*(?:\(\s*(.*?)\s*\))?\s*$/s.exec(rule) ?? [];
  if (!name) return [];
  // Tarn cannot tell an MCP tool's calls apart by their arguments, so a restriction holds for all of them.
  const restrictsMcpTool = effect !== 'allow' && mcpToolPattern(name) !== undefined;
  if (!specifier || specifier === '*' || restrictsMcpTool) return translateWholeTool(effect, name);
  const translated = translateSpecified(effect, name.toLowerCase(), specifier, anchors);
  return translated ? [translated] : [];
}
