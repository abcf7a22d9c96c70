import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import { clip, count, oneLine } from '../../base/wording.ts';
import type { Image, ToolOutput } from '../../protocol/content.ts';
import { fitImage } from '../../workspace/read/image.ts';
import type { ToolContext } from '../tool.ts';

const TEXT_CHARS = 30_000;
const IMAGES = 8;

const leavesOf = (value: unknown): unknown[] =>
  typeof value === 'object' && value ? Object.values(value).slice(0, 20).flatMap(leavesOf) : [value];

/** Most servers say in their blocks, in one form or another, all that the structured content does. That is sent once. */
function repeats(content: ContentBlock[], structured: unknown): boolean {
  const said = leavesOf(content).join('\n');
  return leavesOf(structured)
    .slice(0, 200)
    .every((leaf) => said.includes(String(leaf)) || said.includes(JSON.stringify(leaf)));
}

/** What a model cannot take, or not all at once, goes into a file that it can work on. */
export async function toOutput(result: CallToolResult, { shell, workspace }: ToolContext): Promise<ToolOutput> {
  const images: Image[] = [];
  const save = async (content: string | Buffer) => {
    const path = join((await shell()).folder, `mcp-${randomUUID().slice(0, 8)}`);
    writeFileSync(path, content, { mode: 0o600, flag: 'wx' });
    return path;
  };
  const binary = async (base64: string, type = 'binary data') => {
    const bytes = Buffer.from(base64, 'base64');
    if (type.startsWith('text/')) return bytes.toString();
    // A provider refuses the whole request over one mislabelled or oversized image.
    const fitted = images.length < IMAGES && (await fitImage(bytes, type).catch(() => undefined));
    if (fitted) return `[image ${images.push(fitted.image)}${fitted.scaledTo ? `, scaled from ${fitted.size}` : ''}]`;
    return `[${type}, ${count(bytes.length, 'byte')}, saved as ${await save(bytes)}]`;
  };
  const show = async (block: ContentBlock): Promise<string> => {
    switch (block.type) {
      case 'text':
        return block.text;
      case 'image':
      case 'audio':
        return binary(block.data, block.mimeType);
      case 'resource_link':
        return `[link to ${block.name}: ${block.uri}] ${block.description ?? ''}`.trim();
      case 'resource': {
        const { resource } = block;
        const body = 'text' in resource ? resource.text : await binary(resource.blob, resource.mimeType);
        return `[resource ${resource.uri}]\n${body}`;
      }
    }
  };

  const { content, structuredContent, isError } = result;
  const parts: string[] = [];
  for (const block of content) parts.push(await show(block));
  if (structuredContent !== undefined && !(content.length && repeats(content, structuredContent)))
    parts.push(JSON.stringify(structuredContent));
  // Before the cut, which could leave half a key.
  const whole = workspace.redact(parts.join('\n')) || '(no output)';
  const rest = whole.length > TEXT_CHARS ? `\n[Cut. All ${whole.length} characters are in ${await save(whole)}]` : '';
  return {
    text: clip(whole, TEXT_CHARS) + rest,
    headline: isError ? 'failed' : oneLine(whole, 40),
    outcome: isError ? 'failed' : 'ok',
    images: images.length ? images : undefined,
  };
}
