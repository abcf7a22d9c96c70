import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'vite';

const root = fileURLToPath(new URL('src', import.meta.url));
const hashOf = (text) => `sha256-${createHash('sha256').update(text).digest('base64')}`;

/** Builds the app as one HTML file, whose policy lets only its own script and style run. Gives the modules in it. */
export async function buildPage(file) {
  // Vite takes React's build from this variable, which a test runner sets.
  process.env.NODE_ENV = 'production';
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
      rolldownOptions: { input: `${root}/main.tsx`, output: { format: 'iife' } },
    },
  });
  const chunk = output.find(({ type }) => type === 'chunk');
  // Either tag inside the script would change where the browser takes it to end.
  const script = chunk.code.replace(/<(?=\/?script)/gi, '\\x3C');
  const style = output.find(({ fileName }) => fileName.endsWith('.css')).source;
  const parts = {
    '%SCRIPT_HASH%': hashOf(script),
    '%STYLE_HASH%': hashOf(style),
    '<!-- SCRIPT -->': `<script>${script}</script>`,
    '<!-- STYLE -->': `<style>${style}</style>`,
  };
  const page = readFileSync(`${root}/page.html`, 'utf8');
  writeFileSync(
    file,
    page.replace(new RegExp(Object.keys(parts).join('|'), 'g'), (slot) => parts[slot]),
  );
  return chunk.moduleIds;
}
