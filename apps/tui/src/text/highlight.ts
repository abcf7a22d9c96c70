import type { Role } from '@tarn/core/syntax';
import { BOLD, CYAN, DIM, GREEN, MAGENTA, RED, type Span } from './style.ts';

const STYLES: Record<Role, string> = {
  comment: DIM,
  keyword: MAGENTA,
  string: GREEN,
  deletion: RED,
  literal: CYAN,
  title: BOLD,
};
let grammars: typeof import('@tarn/core/syntax') | undefined;

async function loadGrammars(): Promise<void> {
  const loaded = await import('@tarn/core/syntax');
  if (grammars) return;
  grammars = loaded;
  highlighter.onLoad();
}

/** The grammars load when the first code appears, which is drawn plain until `onLoad` asks for it again. */
export const highlighter = {
  onLoad() {},

  /** Undefined if the code cannot be coloured, or not yet. */
  colour(code: string, language: string): Span[] | undefined {
    if (!language) return undefined;
    if (!grammars) void loadGrammars();
    return grammars?.tokensOf(code, language)?.map(({ text, role }) => ({ text, style: role && STYLES[role] }));
  },

  /** A block of code among prose. */
  highlight(code: string, language = ''): Span[] {
    return highlighter.colour(code, language) ?? [{ text: code, style: language ? undefined : CYAN }];
  },
};
