// The large libraries that few views need. Each stands in the page as text, which costs no compiling until it is run.

interface Libraries {
  syntax: typeof import('./syntax.ts');
  trae: typeof import('./trae.ts');
}

declare global {
  /** Where a library puts its exports when it runs. */
  var onDemand: Partial<Libraries> | undefined;
}

/** The libraries stand after the app's own script. */
const pageIsRead = new Promise((resolve) => addEventListener('DOMContentLoaded', resolve));

function run(name: string): void {
  const script = document.createElement('script');
  script.text = document.getElementById(`library-${name}`)?.textContent ?? '';
  document.head.append(script);
}

export async function loadLibrary<Name extends keyof Libraries>(name: Name): Promise<Libraries[Name]> {
  await pageIsRead;
  if (!globalThis.onDemand?.[name]) run(name);
  const library = globalThis.onDemand?.[name];
  if (!library) throw new Error(`The page is incomplete: its library "${name}" did not run.`);
  return library;
}
