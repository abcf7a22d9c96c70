// Loads the bundle's chunks through V8's code cache, on the main thread and as the worker's first file.
// Node 20 has no compile cache of its own.
import { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { Script } from 'node:vm';
import { isMainThread, threadId, workerData } from 'node:worker_threads';
import { crc32 } from 'node:zlib';
import { subfolders } from '../base/list-folder.ts';

/** A hash of the sources, set by the build. */
declare const BUILD_ID: string;

interface Compiled {
  script: Script;
  /** How often its cache has been written. */
  writings: number;
}

/** A cache holds only the functions that have run. A first run often ends early, for want of a key, so a second adds to it. */
const WRITINGS = 2;
const UNUSED_MS = 30 * 24 * 3600 * 1000;
const base = process.env.XDG_CACHE_HOME || `${process.env.HOME}/.cache`;
const root = `${base}/tarn/code`;
const folder = `${root}/${BUILD_ID}-${process.version}-${process.arch}`;
const modules = new Map<string, { exports: unknown }>();
const toCache = new Map<string, Compiled>();

/** The cache is executable code, so it counts only in a folder that nobody else can write to. */
function isPrivate(): boolean {
  const { uid, mode } = statSync(folder);
  return uid === process.getuid?.() && (mode & 0o077) === 0;
}

/** A cache file starts with a checksum and the number of times that it has been written, four bytes each. */
const HEADER_BYTES = 8;

function readCache(name: string): { cachedData?: Buffer; writings: number } {
  try {
    const file = readFileSync(`${folder}/${name}.bin`);
    const cachedData = file.subarray(HEADER_BYTES);
    // V8 trusts these bytes and can crash on damaged ones.
    if (isPrivate() && file.readUInt32LE(0) === crc32(cachedData))
      return { cachedData, writings: file.readUInt32LE(4) };
  } catch {
    // There is none yet.
  }
  return { writings: 0 };
}

function writeCache(name: string, { script, writings }: Compiled): void {
  const cachedData = script.createCachedData();
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32LE(crc32(cachedData), 0);
  header.writeUInt32LE(writings + 1, 4);
  const temporary = `${folder}/${name}.${process.pid}.${threadId}`;
  writeFileSync(temporary, Buffer.concat([header, cachedData]), { mode: 0o600 });
  renameSync(temporary, `${folder}/${name}.bin`);
}

/** Runs at exit, when the cache also covers the functions that were compiled on first use. */
function writeCaches(): void {
  // Node 22 has `crc32` from 22.2 on.
  if (!toCache.size || !base.startsWith('/') || !crc32) return;
  try {
    if (mkdirSync(folder, { recursive: true, mode: 0o700 })) {
      for (const old of subfolders(root)) {
        if (Date.now() - statSync(old).mtimeMs > UNUSED_MS) rmSync(old, { recursive: true });
      }
    }
    for (const [name, compiled] of toCache) writeCache(name, compiled);
  } catch {
    // Without a cache Tarn only starts more slowly.
  }
}

export function load(name: string): unknown {
  let module = modules.get(name);
  if (module) return module.exports;
  module = { exports: {} };
  modules.set(name, module);

  const filename = `${__dirname}/${name}`;
  const { cachedData, writings } = readCache(name);
  const source = `(function(exports,require,module,__filename,__dirname){${readFileSync(filename, 'utf8')}\n})`;
  const script = new Script(source, { filename, cachedData });
  if (script.cachedDataRejected) toCache.set(name, { script, writings: 0 });
  else if (writings < WRITINGS) toCache.set(name, { script, writings });
  const requireChunk = (id: string) => (id.startsWith('./') ? load(id.slice(2)) : require(id));
  script.runInThisContext()(module.exports, requireChunk, module, filename, __dirname);
  return module.exports;
}

process.on('exit', writeCaches);
if (!isMainThread && require.main === module) load(workerData);
