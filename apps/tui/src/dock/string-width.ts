// The build puts this in place of `string-width`, whose table of emoji takes 35 ms to load. Most screens have none.
import { NARROW } from '../text/narrow.ts';
import { unpainted } from '../text/style.ts';

export default function stringWidth(text: string): number {
  const plain = unpainted(text);
  return NARROW.test(plain) ? plain.length : (require('string-width') as typeof import('string-width')).default(text);
}
