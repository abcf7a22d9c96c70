import { resolve } from 'node:path';
import type { ContentBlock, ToolCallContent } from '@agentclientprotocol/sdk';
import { type FileChange, type Image, printable } from '@tarn/core';

export const textBlock = (text: string): ContentBlock => ({ type: 'text', text });

export const imageBlock = ({ mediaType, base64 }: Image): ContentBlock => ({
  type: 'image',
  mimeType: mediaType,
  data: base64,
});

/** Editors draw text as Markdown. No run of backticks in the text can close this fence. */
export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text}\n${fence}`;
}

/** Text that must be shown as it is, such as a command or its output. */
export const verbatim = (text: string): ToolCallContent => ({
  type: 'content',
  content: textBlock(fenced(printable(text))),
});

/** One diff for each hunk. The journal holds no more than those, so a loaded session looks as it did live. */
export function showChange({ path: shown, diff }: FileChange, cwd: string) {
  const path = resolve(cwd, shown);
  const hunks = diff.split(/(?:^|\n)(?=@@ -)/).filter(Boolean);
  const content = hunks.map((hunk): ToolCallContent => {
    const [header = '', ...lines] = hunk.split('\n');
    const side = (sign: string) =>
      lines
        .map((line, i) => {
          if (line[0] !== sign && line[0] !== ' ') return '';
          return lines[i + 1]?.startsWith('\\') ? line.slice(1) : `${line.slice(1)}\n`;
        })
        .join('');
    return { type: 'diff', path, oldText: header.startsWith('@@ -0,0 ') ? null : side('-'), newText: side('+') };
  });
  return { content, locations: [{ path, line: Number(/\+(\d+)/.exec(diff)?.[1]) || undefined }] };
}
