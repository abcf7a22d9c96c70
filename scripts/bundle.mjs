import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { build } from 'rolldown';

const STAND_INS = resolve('packages/core/src/providers/web-stand-ins.ts');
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

/** CommonJS, because V8's code cache works on it in Node 20. Each dynamic import becomes a chunk that loads on use. */
async function bundleThread(input, buildId) {
  const { output } = await build({
    input,
    platform: 'node',
    external: ['@vscode/ripgrep', 'node-pty'],
    plugins: [rawText],
    resolve: { mainFields: ['module', 'main'] },
    treeshake: { moduleSideEffects: 'no-external' },
    transform: {
      target: 'node20',
      define: { BUILD_ID: JSON.stringify(buildId) },
      inject: { Headers: [STAND_INS, 'Headers'], FormData: [STAND_INS, 'FormData'] },
    },
    output: {
      dir: 'dist',
      format: 'cjs',
      entryFileNames: '[name].cjs',
      chunkFileNames: '[name]-[hash].cjs',
      dynamicImportInCjs: false,
      minify: true,
      comments: false,
    },
  });
  for (const id of output.flatMap((chunk) => chunk.moduleIds ?? [])) {
    const [folder] = id.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/) ?? [];
    if (folder) bundled.add(folder);
  }
}

function licences() {
  const texts = [...bundled].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
    const file = `${folder}/${readdirSync(folder).find((entry) => /^licen[sc]e/i.test(entry))}`;
    return `${name} ${version} (${license})\n\n${existsSync(file) ? readFileSync(file, 'utf8') : ''}`;
  });
  return texts.join(`\n${'-'.repeat(80)}\n`);
}

export async function bundle(buildId) {
  // Built apart, so that no thread loads a chunk for the sake of another.
  const entries = {
    boot: 'packages/core/src/boot/boot.ts',
    worker: 'packages/core/src/worker.ts',
    core: 'packages/core/src/index.ts',
    cli: 'apps/cli/src/main.ts',
  };
  await Promise.all(Object.entries(entries).map(([name, path]) => bundleThread({ [name]: path }, buildId)));
  writeFileSync('dist/THIRD-PARTY-LICENSES.txt', licences());
}
