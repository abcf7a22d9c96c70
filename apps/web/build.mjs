import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'vite';

const root = fileURLToPath(new URL('src', import.meta.url));
const sourceOf = (text) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** The entries in src/on-demand, whose load.ts runs them. */
const LIBRARIES = ['syntax', 'trae'];

/** With a `globalName`, the script puts the entry's exports there. */
async function bundle(entry, globalName) {
  const { output } = await build({
    root,
    configFile: false,
    envDir: false,
    resolve: { conditions: ['tarn-source', 'browser', 'module', 'production'] },
    logLevel: 'error',
    build: {
      write: false,
      cssCodeSplit: false,
      modulePreload: false,
      reportCompressedSize: false,
      // The first versions with light-dark().
      target: ['chrome123', 'firefox120', 'safari17.5'],
      rolldownOptions: {
        input: `${root}/${entry}`,
        preserveEntrySignatures: 'strict',
        output: { format: 'iife', name: globalName },
      },
    },
  });
  const { code, moduleIds } = output.find(({ type }) => type === 'chunk');
  return {
    // Either tag inside the script would change where the browser takes it to end.
    script: code.replace(/<(?=\/?script)/gi, '\\x3C'),
    style: output.find(({ fileName }) => fileName.endsWith('.css'))?.source,
    moduleIds,
  };
}

async function bundleLibrary(name) {
  const bundled = await bundle(`on-demand/${name}.ts`, `onDemand.${name}`);
  return { ...bundled, element: `<script id="library-${name}" type="text/plain">${bundled.script}</script>` };
}

/** Builds the app as one HTML file, whose policy lets only its own scripts and style run. Gives the modules in it. */
export async function buildPage(file) {
  // Vite takes React's build from this variable, which a test runner sets.
  process.env.NODE_ENV = 'production';
  const [app, ...libraries] = await Promise.all([bundle('main.tsx'), ...LIBRARIES.map(bundleLibrary)]);
  const parts = {
    '%SCRIPT_SOURCES%': [app, ...libraries].map(({ script }) => sourceOf(script)).join(' '),
    '%STYLE_SOURCE%': sourceOf(app.style),
    '<!-- SCRIPT -->': `<script>${app.script}</script>`,
    '<!-- LIBRARIES -->': libraries.map(({ element }) => element).join(''),
    '<!-- STYLE -->': `<style>${app.style}</style>`,
  };
  const page = readFileSync(`${root}/page.html`, 'utf8');
  writeFileSync(
    file,
    page.replace(new RegExp(Object.keys(parts).join('|'), 'g'), (slot) => parts[slot]),
  );
  return [app, ...libraries].flatMap(({ moduleIds }) => moduleIds);
}
