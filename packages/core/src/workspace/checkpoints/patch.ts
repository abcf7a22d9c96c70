// Changes in git's patch format, which git itself is not needed to write.
import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { relative } from 'node:path';
import { deflateSync } from 'node:zlib';
import { findRepository } from '../../base/git.ts';
import { TEST_PATH } from '../../base/test-paths.ts';
import type { Patch } from '../../protocol/index.ts';
import { hunksBetween } from '../edit/diff.ts';
import { isSecretFile } from '../secrets/names.ts';
import { ignoresFile } from '../walk.ts';
import type { Workspace } from '../workspace.ts';
import type { Store } from './store.ts';
import { type Change, describe, isKept, type Version } from './version.ts';

const BASE85 = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~';
const NOTHING = Buffer.alloc(0);

type Blob = { mode: string; bytes: Buffer } | undefined;

function blobOf(store: Store, version: Version | undefined): Blob {
  if (version?.type === 'link') return { mode: '120000', bytes: Buffer.from(version.target) };
  if (version?.type !== 'file') return undefined;
  const bytes = store.get(version.ref);
  if (!bytes) throw new Error('A changed file has been pruned from the store, so there can be no patch.');
  return { mode: version.mode & 0o100 ? '100755' : '100644', bytes };
}

const hashOf = (blob: Blob) =>
  blob ? createHash('sha1').update(`blob ${blob.bytes.length}\0`).update(blob.bytes).digest('hex') : '0'.repeat(40);
const quoted = (path: string) =>
  /["\\\0-\x1f]/.test(path)
    ? `"${path.replace(/["\\\0-\x1f]/g, (c) => `\\${c.charCodeAt(0).toString(8).padStart(3, '0')}`)}"`
    : path;

function literal(bytes: Buffer): string[] {
  const packed = deflateSync(bytes);
  const lines = [`literal ${bytes.length}`];
  for (let at = 0; at < packed.length; at += 52) {
    const length = Math.min(52, packed.length - at);
    const words = Buffer.concat([packed.subarray(at, at + length)], 4 * Math.ceil(length / 4));
    let line = BASE85[9 + length] as string;
    for (let i = 0; i < words.length; i += 4)
      for (const power of [4, 3, 2, 1, 0]) line += BASE85[Math.floor(words.readUInt32BE(i) / 85 ** power) % 85];
    lines.push(line);
  }
  return [...lines, ''];
}

function filePatch(path: string, before: Blob, after: Blob): string[] {
  const [a, b, old, next] = [
    quoted(`a/${path}`),
    quoted(`b/${path}`),
    before?.bytes ?? NOTHING,
    after?.bytes ?? NOTHING,
  ];
  if (before?.mode === after?.mode && old.equals(next)) return [];
  if (before && after && before.mode[1] !== after.mode[1])
    return [...filePatch(path, before, undefined), ...filePatch(path, undefined, after)];
  const modes = !before
    ? [`new file mode ${after?.mode}`]
    : !after
      ? [`deleted file mode ${before.mode}`]
      : before.mode === after.mode
        ? []
        : [`old mode ${before.mode}`, `new mode ${after.mode}`];
  const head = [
    `diff --git ${a} ${b}`,
    ...modes,
    `index ${hashOf(before)}..${hashOf(after)}${modes.length ? '' : ` ${after?.mode}`}`,
  ];
  if (old.equals(next)) return head;
  const isText = [old, next].every((bytes) => isUtf8(bytes) && !bytes.includes(0));
  if (!isText) return [...head, 'GIT binary patch', ...literal(next), ...literal(old)];
  const hunks = hunksBetween(old.toString(), next.toString(), 2000);
  const range = (start: number, lines: number) => `${lines ? start : start - 1},${lines}`;
  const name = (text: string) => (text.includes(' ') ? `${text}\t` : text);
  const body = hunks.flatMap((h) =>
    [`@@ -${range(h.oldStart, h.oldLines)} +${range(h.newStart, h.newLines)} @@`].concat(h.lines),
  );
  return [...head, `--- ${before ? name(a) : '/dev/null'}`, `+++ ${after ? name(b) : '/dev/null'}`].concat(body);
}

/** Blank lines and trailing blanks make no difference. */
const essenceOf = (blob: Blob) =>
  blob?.bytes
    .toString('latin1')
    .split('\n')
    .map((line) => line.trimEnd())
    .filter(Boolean)
    .join('\n');

/** The text leaves out what git would: files outside the workspace, and new ones that it ignores. So it does secrets. */
export function makePatch(store: Store, { root, redact }: Workspace, all: Change[]): Patch {
  const inside = all.filter(({ path }) => !path.startsWith('/')).sort((a, b) => (a.path < b.path ? -1 : 1));
  const prefix = relative(findRepository(root)?.top ?? root, root);
  const key = createHash('sha1');
  const omitted: Patch['omitted'] = [];
  const files = inside.flatMap((change) => {
    const { path } = change;
    const versions = [change.before, change.after];
    if (!change.before && change.after?.type === 'skipped' && change.after.ignored)
      omitted.push({ path, reason: 'an ignored folder' });
    if (!change.before && ignoresFile(root, path)) return [];
    if (versions.some((version) => version?.type === 'large' && !version.ignored))
      omitted.push({ path, reason: 'too large' });
    if (!versions.every(isKept)) return [];
    const [before, after] = versions.map((version) => blobOf(store, version));
    const lines = filePatch(prefix ? `${prefix}/${path}` : path, before, after);
    if (!lines.length) return [];
    key.update(`${path} ${after?.mode} ${essenceOf(after)}\0`);
    const contents = [before, after].map((blob) => blob?.bytes.toString('latin1'));
    if (!isSecretFile(`${root}/${path}`) && contents.every((text) => redact(text) === text))
      return { change, text: `${lines.join('\n')}\n`, isTest: TEST_PATH.test(path) };
    omitted.push({ path, reason: 'secret' });
    return [];
  });
  store.open();
  return {
    text: files.map(({ text }) => text).join(''),
    ref: store.putJson(inside.filter(({ before, after }) => isKept(before) && isKept(after))),
    omitted,
    key: key.digest('hex'),
    changesSource: files.some(({ isTest }) => !isTest),
    weakensTests: files.some(({ isTest, change }) => isTest && describe(store, change).removed > 0),
  };
}
