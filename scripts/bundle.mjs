import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { build } from 'rolldown';
import { replacePlugin } from 'rolldown/plugins';
import { transformSync } from 'rolldown/utils';
import { buildPage } from '../apps/web/build.mjs';

const bundled = new Set();

/** `import text from './file?raw'`, as in Vite, under which the tests run. */
const rawText = {
  name: 'raw-text',
  resolveId: { filter: { id: /\?raw$/ }, handler: (id, importer) => resolve(importer, '..', id) },
  load: {
    filter: { id: /\?raw$/ },
    handler: (id) => ({ code: readFileSync(id.slice(0, -4), 'utf8'), moduleType: 'text' }),
  },
};

/** Changes what the globals mean in the packages that `packages` matches, and in no other code. */
const globalsFor = (packages, { missing = [], replaced = {}, inject }) => ({
  name: 'globals',
  transform: {
    filter: { id: packages },
    handler(source, id) {
      const define = { ...Object.fromEntries(missing.map((name) => [name, 'undefined'])), ...replaced };
      const { code, errors } = transformSync(id, source, { define, inject });
      if (errors.length) throw errors[0];
      return code;
    },
  },
});

// Node loads the code behind each of these globals when it is first named, even if only to see that it is there.
const STAND_INS = resolve('packages/core/src/providers/web-stand-ins.ts');
const forModelSdks = globalsFor(/node_modules\/(openai|@anthropic-ai\/sdk)\//, {
  missing: ['fetch', 'navigator', 'globalThis.navigator', 'globalThis.ReadableStream', 'globalThis.Blob'],
  replaced: { 'performance.now': 'Date.now' },
  inject: { Headers: [STAND_INS, 'Headers'], FormData: [STAND_INS, 'FormData'] },
});
const forZod = globalsFor(/node_modules\/zod\/v4\/core\/util\./, { missing: ['navigator'] });

const WIDTH = resolve('apps/tui/src/dock/string-width.ts');
const SEGMENTER = resolve('apps/tui/src/text/segmenter.ts');
const forInk = [
  {
    name: 'width',
    resolveId: { filter: { id: /^string-width$/ }, handler: (_, importer) => (importer === WIDTH ? null : WIDTH) },
  },
  // Ink reads this through an import, which `define` leaves alone. Its development branches await at the top level.
  replacePlugin({ "process.env['DEV']": '""' }, { delimiters: ['', ''] }),
  // Yoga would load its WebAssembly through `fetch` if it saw one.
  globalsFor(/node_modules\/yoga-layout\//, { missing: ['fetch'] }),
  { name: 'yoga', resolveId: { filter: { id: /^yoga-layout$/ }, handler: () => resolve('apps/tui/src/dock/yoga.ts') } },
];

function noteModules(ids) {
  for (const id of ids) {
    const [folder] = id.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/) ?? [];
    if (folder) bundled.add(folder);
  }
}

/**
 * CommonJS, because V8's code cache works on it in Node 20. Each dynamic import becomes a chunk that loads on use.
 * No package is left outside: one that is an ES module could not be loaded before Node 20.19 or 22.12.
 */
async function bundleThread(input, buildId, dir) {
  const { output } = await build({
    input,
    platform: 'node',
    plugins: [rawText, forModelSdks, forZod, forInk],
    resolve: { mainFields: ['module', 'main'], conditionNames: ['tarn-source', 'node', 'default'] },
    // unpdf uses `import.meta` to look for a copy of PDF.js beside the program, and does without when that fails.
    checks: { emptyImportMeta: false },
    treeshake: { moduleSideEffects: (id, external) => (external || id.includes('/es-toolkit/') ? false : undefined) },
    transform: {
      target: 'node20',
      define: { BUILD_ID: JSON.stringify(buildId), 'process.env.NODE_ENV': '"production"' },
      inject: 'worker' in input ? {} : { 'Intl.Segmenter': [SEGMENTER, 'Segmenter'] },
    },
    output: {
      dir,
      format: 'cjs',
      entryFileNames: '[name].cjs',
      chunkFileNames: '[name]-[hash].cjs',
      dynamicImportInCjs: false,
      // One character beyond Latin-1 would make V8 keep a chunk's whole source at two bytes a character.
      minify: { compress: true, mangle: true, codegen: { removeWhitespace: true, asciiOnly: true } },
      comments: false,
    },
  });
  noteModules(output.flatMap((chunk) => chunk.moduleIds ?? []));
}

function licences() {
  const texts = [...bundled].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
    const file = `${folder}/${readdirSync(folder).find((entry) => /^licen[sc]e/i.test(entry))}`;
    return `${name} ${version} (${license})\n\n${existsSync(file) ? readFileSync(file, 'utf8') : ''}`;
  });
  return texts.join(`\n${'-'.repeat(80)}\n`);
}

/** Built apart from each other and from the frontends, so that no thread loads a chunk for the sake of another. */
const THREADS = [{ boot: 'packages/core/src/host/boot.ts' }, { worker: 'packages/core/src/worker.ts' }];

export async function bundle(buildId) {
  const inputs = [...THREADS, { core: 'packages/core/src/index.ts' }, { cli: 'apps/cli/src/main.ts' }];
  await Promise.all(inputs.map((input) => bundleThread(input, buildId, 'dist')));
  noteModules(await buildPage('dist/web.html'));
  writeFileSync('dist/THIRD-PARTY-LICENSES.txt', licences());
}

/** The core as a package of its own, with an entry for each of its exports. */
export async function bundleCore(buildId) {
  const { exports } = JSON.parse(readFileSync('packages/core/package.json', 'utf8'));
  const entries = Object.values(exports).map((paths) => [
    basename(paths.default, '.cjs'),
    `packages/core/${paths['tarn-source']}`,
  ]);
  await Promise.all(
    [...THREADS, Object.fromEntries(entries)].map((input) => bundleThread(input, buildId, 'packages/core/dist')),
  );
  writeFileSync('packages/core/dist/THIRD-PARTY-LICENSES.txt', licences());
}
