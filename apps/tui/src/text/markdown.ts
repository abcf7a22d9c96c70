import type { MarkedToken, Token, Tokens } from 'marked';
import { highlighter } from './highlight.ts';
import { inline } from './markdown-inline.ts';
import { table } from './markdown-table.ts';
import { BLANK, indented, type Row, wrap } from './rows.ts';
import { BOLD, DIM, mix, UNDERLINE } from './style.ts';

const CODE_LINES = 60;
/** A longer one is shown as it was written, since emphasis takes quadratic time. */
const LONGEST_PARAGRAPH = 10_000;
/** In less than this, blocks are shown as they were written. */
const NARROWEST = 10;

/** Top-level tokens, whose `raw` texts add up to the source. */
export function lex(source: string): Token[] {
  try {
    // It takes 6 ms to load, and the first frame has no Markdown.
    const lexer = new (require('marked') as typeof import('marked')).Lexer();
    const parseInline = lexer.inlineTokens.bind(lexer);
    // The lexer fills in the list that it passes here, and ignores what is returned.
    lexer.inlineTokens = (text, tokens = []) => {
      if (text.length <= LONGEST_PARAGRAPH) return parseInline(text, tokens);
      tokens.push({ type: 'html', raw: text });
      return tokens;
    };
    return lexer.lex(source);
  } catch {
    // Nested past what the stack holds.
    return [{ type: 'text', raw: source, text: source }];
  }
}

function listItem(item: Tokens.ListItem, list: Tokens.List, index: number, width: number): Row[] {
  const bullet = list.ordered ? `${Number(list.start) + index}. ` : '- ';
  const mark = bullet + (item.task ? `[${item.checked ? 'x' : ' '}] ` : '');
  const [first = BLANK, ...rest] = blocks(item.tokens, width - mark.length, list.loose);
  // The mark is part of the text, so that a copied list is still a list.
  return [
    { ...first, spans: [{ text: mark, style: DIM }, ...first.spans] },
    ...indented(rest, { text: ' '.repeat(mark.length) }),
  ];
}

/** A piece of a block that can be drawn by itself. Equal keys draw alike. */
export interface Part {
  key: string;
  draw(width: number): Row[];
}

function partsOfCode({ text, lang }: Tokens.Code): Part[] {
  const lines = text.split('\n');
  const language = lang?.split(/\s/)[0];
  const parts: Part[] = [];
  for (let start = 0; start < lines.length; start += CODE_LINES) {
    const code = lines.slice(start, start + CODE_LINES).join('\n');
    const draw = (width: number) => wrap(highlighter.highlight(code, language), width, { hard: true });
    parts.push({ key: `${lang} ${code}`, draw });
  }
  return parts;
}

/** Long lists and code come in pieces, so that a growing one is drawn again only at its end. */
function partsOf(block: Token): Part[] {
  const token = block as MarkedToken;
  const whole = (draw: Part['draw']) => [{ key: token.raw, draw }];
  switch (token.type) {
    case 'space':
    case 'checkbox':
      return [];
    case 'heading':
      return whole((width) => wrap(inline(token.tokens, token.depth > 2 ? BOLD : mix(BOLD, UNDERLINE)), width));
    case 'paragraph':
      return whole((width) => wrap(inline(token.tokens.filter(({ type }) => type !== 'checkbox')), width));
    case 'text':
      return whole((width) => wrap(inline([token]), width));
    case 'hr':
      return whole((width) => [{ ...BLANK, lead: [{ text: '─'.repeat(Math.min(width, 40)), style: DIM }] }]);
    case 'table':
      return whole((width) => table(token, width));
    case 'blockquote': {
      const bar = { text: '│ ', style: DIM };
      return whole((width) => indented(blocks(token.tokens, width - 2, true), bar, bar));
    }
    case 'list':
      return token.items.map((item, index) => ({
        key: `${token.loose} ${item.raw}`,
        draw: (width) => [...(index && token.loose ? [BLANK] : []), ...listItem(item, token, index, width)],
      }));
    case 'code':
      return partsOfCode(token);
    default:
      return whole((width) => wrap({ text: token.raw.trimEnd() }, width));
  }
}

function blocks(tokens: Token[], width: number, spaced: boolean): Row[] {
  if (width < NARROWEST) return wrap({ text: tokens.map(({ raw }) => raw).join('') }, width);
  const drawn = tokens
    .map((token) => partsOf(token).flatMap((part) => part.draw(width)))
    .filter(({ length }) => length);
  return drawn.flatMap((rows, index) => (index && spaced ? [BLANK, ...rows] : rows));
}

/** The parts of a top-level block, which comes after a blank row. */
export function spacedPartsOf(block: Token): Part[] {
  const [first, ...rest] = partsOf(block);
  return first ? [{ key: first.key, draw: (width) => [BLANK, ...first.draw(width)] }, ...rest] : [];
}

export const markdownRows = (source: string, width: number): Row[] =>
  lex(source)
    .flatMap(spacedPartsOf)
    .flatMap((part) => part.draw(width));

export function codeBlocks(source: string): string[] {
  const within = (tokens: Token[]): string[] =>
    (tokens as MarkedToken[]).flatMap((token) => {
      if (token.type === 'code') return token.text;
      if (token.type === 'list') return within(token.items);
      return 'tokens' in token && token.tokens ? within(token.tokens) : [];
    });
  return within(lex(source));
}
