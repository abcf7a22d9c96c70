import { fileURLToPath } from 'node:url';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import { type Image, UsageError } from '@tarn/core';
import { fenced } from './content.ts';

const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'] as const;

function pathOf(uri: string): string | undefined {
  try {
    return fileURLToPath(uri);
  } catch {
    return undefined;
  }
}

/** The fragment says which lines were selected. */
const nameOf = (uri: string) => (pathOf(uri) ? pathOf(uri) + new URL(uri).hash : uri);

/** A mention keeps its place in the sentence, and what it holds follows the message. */
export function toMessage(blocks: ContentBlock[]): { text: string; images: Image[]; attach: string[] } {
  const images: Image[] = [];
  const attach: string[] = [];
  const embedded: string[] = [];
  const addImage = (type: string | null | undefined, base64: string) => {
    const mediaType = IMAGE_TYPES.find((known) => known === type);
    if (!mediaType)
      throw new UsageError(`Tarn takes text and ${IMAGE_TYPES.join(', ')}, but not ${type ?? 'this data'}.`);
    images.push({ mediaType, base64 });
    return '';
  };
  const wordsFor = (block: ContentBlock): string => {
    switch (block.type) {
      case 'text':
        return block.text;
      case 'image':
      case 'audio':
        return addImage(block.mimeType, block.data);
      case 'resource_link': {
        const path = pathOf(block.uri);
        if (path) attach.push(path);
        return ` ${nameOf(block.uri)} `;
      }
      case 'resource': {
        const { resource } = block;
        if ('blob' in resource) return addImage(resource.mimeType, resource.blob);
        const name = nameOf(resource.uri);
        embedded.push(`${name}:\n${fenced(resource.text)}`);
        return ` ${name} `;
      }
    }
  };
  const sentence = blocks.map(wordsFor).join('').trim() || (images.length ? 'See the image.' : '');
  return { text: [sentence, ...embedded].join('\n\n'), images, attach };
}
