// Markdown within a line: emphasis, code and links.
import type { MarkedToken, Token, Tokens } from 'marked';
import { BOLD, CYAN, DIM, ITALIC, mix, type Span, STRUCK, UNDERLINE } from './style.ts';

const ENTITIES = new Map(Object.entries({ amp: '&', lt: '<', gt: '>', quot: '"', nbsp: ' ' }));
const EMPHASIS = { strong: BOLD, em: ITALIC, del: STRUCK };
const LINE_BREAK_TAG = /^<br ?\/?>$/;

const withoutEntities = (text: string) => text.replace(/&(\w+);/g, (whole, name) => ENTITIES.get(name) ?? whole);

/** By Markdown's rules `__init__.py`, `2*3*4` and `C:\me\.config` would lose characters. */
function isLiteral({ type, raw }: Token, before = '', after = ''): boolean {
  if (type === 'escape') return /\\\w+$/.test(before.slice(-100));
  if (type === 'strong') return /^__\w+__$/.test(raw);
  return type === 'em' && (/[\w/]$/.test(before.slice(-1)) || /^[\w/]|^\.\w/.test(after));
}

/** The address follows the words, unless they are the same. */
function link({ href, text, tokens }: Tokens.Link | Tokens.Image, style: string | undefined): Span[] {
  const words = inline(tokens, mix(style, UNDERLINE));
  const showsAddress = href.replace(/^(https?:\/\/|mailto:)/, '') === text.replace(/^https?:\/\//, '');
  return showsAddress ? words : [...words, { text: ` (${href})`, style: DIM }];
}

function spansOf(token: MarkedToken, style: string | undefined): Span[] {
  switch (token.type) {
    case 'strong':
    case 'em':
    case 'del':
      return inline(token.tokens, mix(style, EMPHASIS[token.type]));
    case 'codespan':
      // With no colours, only the backticks can mark it.
      return [CYAN ? { text: token.text, style: mix(style, CYAN) } : { text: token.raw, style }];
    case 'link':
    case 'image':
      return link(token, style);
    case 'br':
      return [{ text: '\n' }];
    case 'text':
      return token.tokens ? inline(token.tokens, style) : [{ text: withoutEntities(token.text), style }];
    case 'escape':
      return [{ text: token.text, style }];
    default:
      return [{ text: LINE_BREAK_TAG.test(token.raw) ? '\n' : token.raw, style }];
  }
}

export function inline(tokens: Token[], style?: string): Span[] {
  return tokens.flatMap((token, index) => {
    if (isLiteral(token, tokens[index - 1]?.raw, tokens[index + 1]?.raw)) return [{ text: token.raw, style }];
    return spansOf(token as MarkedToken, style);
  });
}
