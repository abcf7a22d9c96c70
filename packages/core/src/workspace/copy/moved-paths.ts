import { isText } from '../checkpoints/patch-format.ts';
import { lengthOf } from '../checkpoints/store/refs.ts';
import type { Store } from '../checkpoints/store/store.ts';
import type { Version } from '../checkpoints/version.ts';

/** A larger file is data, and is not worth the memory that searching it would take. */
const LARGEST_SEARCHED_BYTES = 2 ** 24;

/** A link or a text that names one folder must name the other once it moves between a project and its copy. */
export function withPathsMoved(
  store: Store,
  version: Version | undefined,
  translate: (text: string) => string,
): Version | undefined {
  if (version?.type === 'link') return { ...version, target: translate(version.target) };
  if (version?.type !== 'file' || lengthOf(version.ref) > LARGEST_SEARCHED_BYTES) return version;
  const bytes = store.get(version.ref);
  if (!bytes || !isText(bytes)) return version;
  const text = bytes.toString();
  const moved = translate(text);
  return moved === text ? version : { ...version, ref: store.put(Buffer.from(moved)) };
}
