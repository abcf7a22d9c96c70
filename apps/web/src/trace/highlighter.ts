import { useEffect } from 'react';
import { Observable, useObserved } from '../observable.ts';
import { loadLibrary } from '../on-demand/load.ts';

type TokensOf = typeof import('@tarn/core/syntax').tokensOf;

class Highlighter extends Observable {
  tokensOf: TokensOf = () => undefined;
  #loading: Promise<void> | undefined;

  loadOnce(): void {
    this.#loading ??= this.#loadAfterPainting();
  }

  async #loadAfterPainting(): Promise<void> {
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    this.tokensOf = (await loadLibrary('syntax')).tokensOf;
    this.changed();
  }
}

const highlighter = new Highlighter();

/** The first code that a page shows is plain until the grammars have loaded. */
export function useTokensOf(hasCode: boolean): TokensOf {
  useEffect(() => {
    if (hasCode) highlighter.loadOnce();
  }, [hasCode]);
  return useObserved(highlighter).tokensOf;
}
