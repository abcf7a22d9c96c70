// The encodings in which programs commonly print a password, as in a Basic header, a cluster's secret or an address.
import { unescape as percentDecoded } from 'node:querystring';

export interface EncodedPart {
  encoded: string;
  decoded: string;
}

/** It takes in hex too. Both are often wrapped, at 60 columns or more. */
const BASE64 = /[\w+/-]{10,}(?:(?<=[\w+/-]{60})\r?\n[\w+/-]+)*={0,2}/g;
const HEX = /^[\da-f\s]+$/i;
const PART_OF_AN_ADDRESS = /[\w.~%!*'()-]{7,}/g;
/** Most matches are ordinary words and paths, which decode to noise. */
const READABLE = /[!-~]{7}/;

function decodingsOf(run: string): EncodedPart[] {
  const encodings: BufferEncoding[] = HEX.test(run) ? ['base64', 'hex'] : ['base64'];
  const unwrapped = run.replace(/\s/g, '');
  return encodings.map((encoding) => ({ encoded: run, decoded: Buffer.from(unwrapped, encoding).toString() }));
}

export function encodedPartsOf(text: string): EncodedPart[] {
  const runs = [...new Set(text.match(BASE64))];
  const escaped = text.includes('%') ? (text.match(PART_OF_AN_ADDRESS) ?? []).filter((part) => part.includes('%')) : [];
  return [
    ...runs.flatMap(decodingsOf),
    ...escaped.map((encoded) => ({ encoded, decoded: percentDecoded(encoded) })),
  ].filter(({ decoded }) => READABLE.test(decoded));
}
