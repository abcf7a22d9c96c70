import { imageDimensionsFromData } from 'image-dimensions';
import { megabytes } from '../../base/wording.ts';
import { Image } from '../../protocol/inputs.ts';

/** Providers scale a larger image down to about this, and Anthropic refuses one once a conversation has twenty. */
const LONGEST_SIDE = 2000;
/** An image is sent again with every request. */
const SENT_BYTES = 2 ** 20;
/** Scaling takes about twenty bytes of memory a pixel. */
const PIXEL_LIMIT = 64_000_000;
export const IMAGE_FILE_LIMIT = 64 * 2 ** 20;

export interface FittedImage {
  image: Image;
  /** Such as `800x600`. */
  size: string;
  /** The size at which it is sent, if that is another. */
  scaledTo?: string;
}

export const tooLarge = (shown: string, limit = megabytes(IMAGE_FILE_LIMIT)): Error =>
  new Error(`${shown} is over the ${limit} limit for images. Make a smaller copy with a shell command and read that.`);

/** An image that any provider takes. Undefined if the bytes are no image, whatever their name or label says. */
export async function fitImage(bytes: Buffer, shown: string): Promise<FittedImage | undefined> {
  const found = imageDimensionsFromData(bytes);
  const mediaType = Image.shape.mediaType.safeParse(`image/${found?.type}`).data;
  if (!found || !mediaType) return undefined;
  const { width, height } = found;
  const size = `${width}x${height}`;
  const factor = Math.min(1, LONGEST_SIDE / Math.max(width, height));
  if (factor === 1 && bytes.length <= SENT_BYTES)
    return { image: { mediaType, base64: bytes.toString('base64') }, size };
  if (width * height > PIXEL_LIMIT) throw tooLarge(`${shown}, at ${size},`, `${PIXEL_LIMIT / 1e6} megapixel`);

  const { scaleImage } = await import('./scale-image.ts');
  try {
    const scaled = scaleImage(bytes, mediaType, factor, SENT_BYTES);
    return { image: scaled.image, size, scaledTo: scaled.size === size ? undefined : scaled.size };
  } catch {
    throw new Error(`${shown} is a damaged image: it claims ${size} pixels, and cannot be decoded.`);
  }
}
