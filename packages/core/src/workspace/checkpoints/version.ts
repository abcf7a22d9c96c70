import type { Stats } from 'node:fs';
import { hashOf } from './store/refs.ts';

/** What stands at a path. Where nothing does, there is no version. */
export type Version = FileVersion | { type: 'folder'; mode: number } | { type: 'link'; target: string } | Unkept;

export interface FileVersion {
  type: 'file';
  mode: number;
  ref: string;
  /** No part of what makes two versions the same. */
  mtime?: number;
}

/** A file (`large`) or a folder (`skipped`) whose content is not in the store. */
export interface Unkept {
  type: 'large' | 'skipped';
  /** Stays the same when it is moved. */
  id: string;
  /** Changes when a file is written to. */
  stamp?: string;
  /** `bytecode` comes back by itself, and what is `regenerated` when a tool is run. Format 1 gives no reason. */
  reason?: 'size' | 'unreadable' | 'regenerated' | 'bytecode';
}

export interface Change {
  path: string;
  before?: Version;
  after?: Version;
  /** The folder of the repository whose own file this is. */
  gitDir?: string;
  /** Git ignores it. */
  ignored?: boolean;
  /** It has other hard links, which changed with it. */
  shared?: boolean;
  /** It was moved here from where checkpoints do not reach, so this may be the only copy. */
  foreign?: boolean;
  /** Another session was at work in the folder, and may be its author. */
  contested?: boolean;
  /** An undo or a redo overwrote someone else's change with it. */
  forced?: boolean;
}

export const isUnkept = (version: Version | undefined): version is Unkept =>
  version?.type === 'large' || version?.type === 'skipped';

export const isMadeByTools = (version: Version | undefined): boolean =>
  isUnkept(version) && (version.reason === 'regenerated' || version.reason === 'bytecode');

export const isFolder = (version: Version | undefined): boolean =>
  version?.type === 'folder' || version?.type === 'skipped';

export const modeOf = (stats: Stats): number => stats.mode & 0o7777;

/** An inode's number is used again after a deletion, but never with the same time of birth. */
export const idOf = (stats: Stats): string => `${stats.ino} ${stats.birthtimeMs}`;

export function unkeptVersion(stats: Stats, reason: Unkept['reason']): Unkept {
  if (stats.isDirectory()) return { type: 'skipped', id: idOf(stats), reason };
  return { type: 'large', id: idOf(stats), stamp: `${stats.size} ${stats.mtimeMs}`, reason };
}

/** A text that two versions share only if they are the same. */
export function fingerprint(version: Version | undefined): string {
  if (!version) return '';
  switch (version.type) {
    case 'file':
      return `file ${version.mode} ${hashOf(version.ref)}`;
    case 'folder':
      return `folder ${version.mode}`;
    case 'link':
      return `link ${version.target}`;
    default:
      return `${version.type} ${version.id} ${version.stamp}`;
  }
}

export const same = (a: Version | undefined, b: Version | undefined): boolean =>
  a === b || fingerprint(a) === fingerprint(b);
