import { readFileSync } from 'node:fs';
import { imageDimensionsFromData } from 'image-dimensions';
import { megabytes } from '../../base/wording.ts';
import { Image } from '../../protocol/content.ts';
import { statFile } from './checks.ts';

/** 5 MB once encoded, which is the lowest limit among the providers. */
export const BYTE_LIMIT = 3.75 * 2 ** 20;
export const PIXEL_LIMIT = 8000;

export const looksLikeImage = (path: string): boolean => /\.(png|jpe?g|gif|webp)$/i.test(path);

/** Undefined if the bytes are not an image, whatever the name says. Throws if no provider would take it. */
export function readImage(path: string, shown: string): { image: Image; size: string } | undefined {
  const shrink = 'Make a smaller copy with a shell command and read that.';
  if (statFile(path, shown).size > BYTE_LIMIT) {
    throw new Error(`${shown} is over the ${megabytes(BYTE_LIMIT)} limit for images. ${shrink}`);
  }
  const bytes = readFileSync(path);
  const found = imageDimensionsFromData(bytes);
  const mediaType = Image.shape.mediaType.safeParse(`image/${found?.type}`).data;
  if (!found || !mediaType) return undefined;
  const size = `${found.width}x${found.height}`;
  if (Math.max(found.width, found.height) > PIXEL_LIMIT) {
    throw new Error(`${shown} is ${size}, over the limit of ${PIXEL_LIMIT} pixels a side. ${shrink}`);
  }
  return { image: { mediaType, base64: bytes.toString('base64') }, size };
}
