// A reference reads HASH:PACK:OFFSET:LENGTH. It says where its bytes are, so the store has no index to lock or to tear.

export interface Place {
  hash: string;
  /** A file's path from the project's folder in the store. */
  pack: string;
  offset: number;
  length: number;
}

export const hashOf = (ref: string): string => ref.slice(0, ref.indexOf(':'));

export const lengthOf = (ref: string): number => Number(ref.slice(ref.lastIndexOf(':') + 1));

export const refTo = ({ hash, pack, offset, length }: Place): string => `${hash}:${pack}:${offset}:${length}`;

export function placeOf(ref: string): Place {
  const [hash = '', pack = '', offset, length] = ref.split(':');
  return { hash, pack, offset: Number(offset), length: Number(length) };
}
