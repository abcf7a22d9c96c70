import { CYAN, type Span } from './style.ts';

/** Grammars take quadratic time on minified code. */
const LONG_LINE = /^.{1000}/m;
let grammars: typeof import('./grammars.ts') | undefined;

/** The grammars load when the first code appears, which is drawn plain until `onLoad` asks for it again. */
export const highlighter = {
  onLoad() {},
  highlight(code: string, language = ''): Span[] {
    if (!language || LONG_LINE.test(code)) return [{ text: code, style: CYAN }];
    if (!grammars) {
      void import('./grammars.ts').then((loaded) => {
        grammars = loaded;
        highlighter.onLoad();
      });
    }
    return grammars?.colourCode(code, language.toLowerCase()) ?? [{ text: code }];
  },
};
