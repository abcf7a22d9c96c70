import type { Image } from '@tarn/core/views';
import { IMAGE_TYPES, type Message } from '@tarn/server/feed';
import { Observable, oneForEachSession } from '../observable.ts';

async function imageOf(file: File): Promise<Image> {
  const mediaType = IMAGE_TYPES.find((type) => type === file.type);
  if (!mediaType) throw new Error(`Cannot attach ${file.name}: an image must be a PNG, JPEG, GIF or WebP.`);
  const reader = new FileReader();
  await new Promise((resolve) => {
    reader.onloadend = resolve;
    reader.readAsDataURL(file);
  });
  const [, base64] = String(reader.result).split(',');
  if (!base64) throw new Error(`Cannot attach ${file.name}: it is empty, or cannot be read.`);
  return { mediaType, base64 };
}

/** The message that the user is writing. Its text outlasts a reload. */
export class Draft extends Observable {
  text: string;
  images: Image[] = [];
  readonly #key: string;

  constructor(sessionId: string) {
    super();
    this.#key = `draft ${sessionId}`;
    this.text = sessionStorage.getItem(this.#key) ?? '';
  }

  write(text: string): void {
    this.text = text;
    try {
      sessionStorage.setItem(this.#key, text);
    } catch {
      // A paste too large to store can still be sent.
    }
    this.changed();
  }

  async attach(files: File[]): Promise<void> {
    const images = await Promise.all(files.map(imageOf));
    this.images = [...this.images, ...images];
    this.changed();
  }

  detach(index: number): void {
    this.images = this.images.toSpliced(index, 1);
    this.changed();
  }

  /** Empties the draft. */
  take(): Message {
    const message = { text: this.text, images: this.images };
    this.images = [];
    this.write('');
    return message;
  }

  /** Puts a message back, before whatever has been typed since. */
  restore({ text, images = [] }: Message): void {
    this.images = [...images, ...this.images];
    this.write([text, this.text].filter(Boolean).join('\n'));
  }
}

export const draftOf = oneForEachSession((sessionId) => new Draft(sessionId));
