import { PhotonImage, resize, SamplingFilter } from '@cf-wasm/photon/node';
import { imageMeta } from 'image-meta';
import type { Image } from '../../protocol/content.ts';

const JPEG_QUALITIES = [80, 60, 40];
const CHANNELS = 4;
const OPAQUE = 255;

interface Pixels {
  /** Red, green, blue and opacity for each. */
  data: Uint8Array;
  width: number;
  height: number;
}

/** An image lives in WebAssembly's memory, which nothing else frees. */
function withImage<T>(image: PhotonImage, work: (image: PhotonImage) => T): T {
  try {
    return work(image);
  } finally {
    image.free();
  }
}

function decodeAndScale(bytes: Buffer, factor: number): Pixels {
  return withImage(PhotonImage.new_from_byteslice(bytes), (original) => {
    const width = Math.max(1, Math.round(original.get_width() * factor));
    const height = Math.max(1, Math.round(original.get_height() * factor));
    const data = withImage(resize(original, width, height, SamplingFilter.Triangle), (small) => small.get_raw_pixels());
    return { data, width, height };
  });
}

/** A camera stores its pixels as the sensor lay, with an Exif number from 1 to 8 that says how to turn them. */
function upright({ data, width, height }: Pixels, orientation: number): Pixels {
  const swapsAxes = orientation >= 5;
  const mirrorsColumns = [2, 3, 7, 8].includes(orientation);
  const mirrorsRows = [3, 4, 6, 7].includes(orientation);
  const source = new Uint32Array(data.buffer, data.byteOffset, width * height);
  const turned = new Uint32Array(source.length);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const column = mirrorsColumns ? width - 1 - x : x;
      const row = mirrorsRows ? height - 1 - y : y;
      turned[swapsAxes ? column * height + row : row * width + column] = source[y * width + x] ?? 0;
    }
  }
  return { data: new Uint8Array(turned.buffer), width: swapsAxes ? height : width, height: swapsAxes ? width : height };
}

/** JPEG has no transparency, and would show black there. */
function onWhite({ data, width, height }: Pixels): Pixels {
  const blended = data.map((value, at) => {
    const opacity = (data[at - (at % CHANNELS) + CHANNELS - 1] ?? OPAQUE) / OPAQUE;
    return at % CHANNELS === CHANNELS - 1 ? OPAQUE : Math.round(value * opacity + OPAQUE * (1 - opacity));
  });
  return { data: blended, width, height };
}

function asPng({ data, width, height }: Pixels): Buffer {
  return Buffer.from(withImage(new PhotonImage(data, width, height), (image) => image.get_bytes()));
}

/** In the best quality that fits in `bytes`, or else in the lowest. */
function asJpeg({ data, width, height }: Pixels, bytes: number): Buffer {
  return withImage(new PhotonImage(data, width, height), (image) => {
    let jpeg: Uint8Array = new Uint8Array();
    for (const quality of JPEG_QUALITIES) {
      jpeg = image.get_bytes_jpeg(quality);
      if (jpeg.length <= bytes) break;
    }
    return Buffer.from(jpeg);
  });
}

/** PNG keeps a screenshot's text sharp, so JPEG is only for photographs and for what would exceed `sentBytes`. */
export function scaleImage(
  bytes: Buffer,
  type: Image['mediaType'],
  factor: number,
  sentBytes: number,
): { image: Image; size: string } {
  const isPhoto = type === 'image/jpeg';
  const scaled = decodeAndScale(bytes, factor);
  const pixels = isPhoto ? upright(scaled, imageMeta(bytes).orientation ?? 1) : scaled;
  const size = `${pixels.width}x${pixels.height}`;
  const png = isPhoto ? undefined : asPng(pixels);
  if (png && png.length <= sentBytes)
    return { image: { mediaType: 'image/png', base64: png.toString('base64') }, size };
  const jpeg = asJpeg(isPhoto ? pixels : onWhite(pixels), sentBytes);
  return { image: { mediaType: 'image/jpeg', base64: jpeg.toString('base64') }, size };
}
