// Images that the user drags in, or pastes from the clipboard.
import { execFile } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { basename, extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { Image } from '@tarn/core';

const LARGEST_BYTES = 50 * 2 ** 20;
const LONGEST_DROP = 10_000;
const PNG_SIGNATURE = '89504e47';
const MEDIA_TYPES = new Map<string, Image['mediaType']>([
  ['.png', 'image/png'],
  ['.jpg', 'image/jpeg'],
  ['.jpeg', 'image/jpeg'],
  ['.gif', 'image/gif'],
  ['.webp', 'image/webp'],
]);
/** Terminals write a dropped path as a shell would read it: in quotes, or with backslashes. */
const SHELL_WORD = /(?:'[^']*'|"[^"]*"|\\.|[^ \t\r\n'"\\])+/g;
const WINDOWS_SCRIPT =
  'Add-Type -A System.Windows.Forms; $m = New-Object IO.MemoryStream; [Windows.Forms.Clipboard]::GetImage().Save($m, [Drawing.Imaging.ImageFormat]::Png); [Convert]::ToBase64String($m.ToArray())';

export interface NamedImage {
  name: string;
  image: Image;
}

const unquoted = (word: string) => word.replace(/'([^']*)'|"([^"]*)"|\\(.)/g, '$1$2$3');

function imageAt(word: string): NamedImage | undefined {
  try {
    const path = word.startsWith('file://') ? fileURLToPath(word) : word;
    const mediaType = MEDIA_TYPES.get(extname(path).toLowerCase());
    if (!mediaType || !path.startsWith('/')) return undefined;
    const stats = statSync(path);
    if (!stats.isFile() || !stats.size || stats.size > LARGEST_BYTES) return undefined;
    return { name: basename(path), image: { mediaType, base64: readFileSync(path, 'base64') } };
  } catch {
    // It stays text.
    return undefined;
  }
}

/** Empty unless the text is nothing but the paths of images. They are read at once, since a screenshot's file soon goes. */
export function droppedImages(pasted: string): NamedImage[] {
  const text = pasted.length > LONGEST_DROP ? '' : pasted.trim();
  const unescaped = imageAt(text);
  const images = unescaped ? [unescaped] : (text.match(SHELL_WORD) ?? []).map((word) => imageAt(unquoted(word)));
  return images.every((image) => image !== undefined) ? images : [];
}

interface ClipboardReader {
  program: string;
  args: string[];
  decode?(output: string): Buffer;
}

function clipboardReader({ WAYLAND_DISPLAY, WSL_DISTRO_NAME, DISPLAY } = process.env): ClipboardReader | undefined {
  if (process.platform === 'darwin') {
    const decode = (output: string) => Buffer.from(/PNGf(\w+)/.exec(output)?.[1] ?? '', 'hex');
    return { program: 'osascript', args: ['-e', 'the clipboard as «class PNGf»'], decode };
  }
  if (WSL_DISTRO_NAME) {
    const decode = (output: string) => Buffer.from(output, 'base64');
    return { program: 'powershell.exe', args: ['-NoProfile', '-Command', WINDOWS_SCRIPT], decode };
  }
  if (WAYLAND_DISPLAY) return { program: 'wl-paste', args: ['--type', 'image/png'] };
  return DISPLAY ? { program: 'xclip', args: ['-selection', 'clipboard', '-target', 'image/png', '-out'] } : undefined;
}

/** Throws if there is none, with what the user can do. */
export async function clipboardImage(): Promise<NamedImage> {
  const reader = clipboardReader();
  if (!reader) throw new Error('There is no clipboard here. Name the image with @.');
  const { program, args, decode } = reader;
  const options = { encoding: 'buffer', maxBuffer: 2 * LARGEST_BYTES, timeout: 10_000 } as const;
  const { stdout } = await promisify(execFile)(program, args, options).catch(({ code }) => {
    if (code === 'ENOENT') throw new Error(`Pasting an image needs ${program}, which is not installed.`);
    return { stdout: Buffer.alloc(0) };
  });
  const bytes = decode?.(stdout.toString()) ?? stdout;
  if (bytes.toString('hex', 0, 4) !== PNG_SIGNATURE) throw new Error('The clipboard holds no image.');
  return { name: 'clipboard', image: { mediaType: 'image/png', base64: bytes.toString('base64') } };
}
