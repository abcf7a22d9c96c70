import { CYAN, type Span } from './style.ts';

/** Grammars take quadratic time on minified code. */
const LONG_LINE = /^.{1000}/m;
let grammars: typeof import('./grammars.ts') | undefined;

async function loadGrammars(): Promise<void> {
  const loaded = await import('./grammars.ts');
  if (grammars) return;
  grammars = loaded;
  highlighter.onLoad();
}

/** The grammars load when the first code appears, which is drawn plain until `onLoad` asks for it again. */
export const highlighter = {
  onLoad() {},

  /** Undefined if the code cannot be coloured, or not yet. */
  colour(code: string, language: string): Span[] | undefined {
    if (!language || LONG_LINE.test(code)) return undefined;
    if (!grammars) void loadGrammars();
    return grammars?.colourCode(code, language.toLowerCase());
  },

  /** A block of code among prose. */
  highlight(code: string, language = ''): Span[] {
    return highlighter.colour(code, language) ?? [{ text: code, style: language ? undefined : CYAN }];
  },
};
