import type { MarkedToken, Token, Tokens } from 'marked';
import { highlighter } from './highlight.ts';
import { widthOf } from './measure.ts';
import { BLANK, indented, type Row, textIn, wrap } from './rows.ts';
import { BOLD, CYAN, DIM, ITALIC, mix, type Span, STRUCK, UNDERLINE } from './style.ts';

const CODE_LINES = 60;
/** A longer one is shown as it was written, since emphasis takes quadratic time. */
const LONGEST_PARAGRAPH = 10_000;
const ENTITIES = new Map(Object.entries({ amp: '&', lt: '<', gt: '>', quot: '"', nbsp: ' ' }));
const EMPHASIS = { strong: BOLD, em: ITALIC, del: STRUCK };

/** Top-level tokens, whose `raw` texts add up to the source. */
export function lex(source: string): Token[] {
  try {
    // It takes 6 ms to load, and the first frame has no Markdown.
    const lexer = new (require('marked') as typeof import('marked')).Lexer();
    const parseInline = lexer.inlineTokens.bind(lexer);
    lexer.inlineTokens = (text, tokens = []) =>
      text.length > LONGEST_PARAGRAPH
        ? Object.assign(tokens, [{ type: 'html', raw: text }])
        : parseInline(text, tokens);
    return lexer.lex(source);
  } catch {
    // Nested past what the stack holds.
    return [{ type: 'text', raw: source, text: source }];
  }
}

/** By Markdown's rules `__init__.py`, `2*3*4` and `C:\me\.config` would lose characters. */
function isLiteral({ type, raw }: Token, before = '', after = ''): boolean {
  if (type === 'escape') return /\\\w+$/.test(before.slice(-100));
  if (type === 'strong') return /^__\w+__$/.test(raw);
  return type === 'em' && (/[\w/]$/.test(before.slice(-1)) || /^[\w/]|^\.\w/.test(after));
}

function inline(tokens: Token[], style?: string): Span[] {
  return (tokens as MarkedToken[]).flatMap((token, at): Span[] => {
    if (isLiteral(token, tokens[at - 1]?.raw, tokens[at + 1]?.raw)) return [{ text: token.raw, style }];
    switch (token.type) {
      case 'strong':
      case 'em':
      case 'del':
        return inline(token.tokens, mix(style, EMPHASIS[token.type]));
      case 'codespan':
        return [CYAN ? { text: token.text, style: mix(style, CYAN) } : { text: token.raw, style }];
      case 'link':
      case 'image': {
        const address =
          token.href.replace(/^(https?:\/\/|mailto:)/, '') === token.text.replace(/^https?:\/\//, '')
            ? []
            : [{ text: ` (${token.href})`, style: DIM }];
        return [...inline(token.tokens, mix(style, UNDERLINE)), ...address];
      }
      case 'br':
        return [{ text: '\n' }];
      case 'text':
        return token.tokens
          ? inline(token.tokens, style)
          : [{ text: token.text.replace(/&(\w+);/g, (whole, name) => ENTITIES.get(name) ?? whole), style }];
      case 'escape':
        return [{ text: token.text, style }];
      default:
        return [{ text: /^<br ?\/?>$/.test(token.raw) ? '\n' : token.raw, style }];
    }
  });
}

function table({ header, rows, align }: Tokens.Table, width: number): Row[] {
  const cells = [header, ...rows].map((row, index) =>
    row.map(({ tokens }) => inline(tokens, index ? undefined : BOLD)),
  );
  const widths = header.map((_, column) =>
    cells.reduce((most, row) => Math.max(most, widthOf(textIn(row[column] ?? []))), 4),
  );
  const room = width - 2 * (widths.length - 1);
  if (room < 6 * widths.length) {
    // Too narrow for columns, so each row becomes a record.
    const [names = [], ...records] = cells;
    return records.flatMap((row) => [
      ...row.flatMap((cell, i) => wrap([...(names[i] ?? []), { text: ': ' }, ...cell], width)),
      BLANK,
    ]);
  }
  let cap = room;
  while (widths.reduce((sum, natural) => sum + Math.min(natural, cap), 0) > room) cap--;
  const [head = [], ...body] = cells.map((row) => {
    const columns = widths.map((natural, column) => wrap(row[column] ?? [], Math.min(natural, cap)));
    return Array.from({ length: Math.max(...columns.map(({ length }) => length)) }, (_, at): Row => {
      const spans = columns.flatMap((column, i) => {
        const text = column[at]?.spans ?? [];
        const gap = { text: ' '.repeat(Math.max(0, Math.min(widths[i] ?? 0, cap) - widthOf(textIn(text)))) };
        return [{ text: i ? '  ' : '' }, ...(align[i] === 'right' ? [gap, ...text] : [...text, gap])];
      });
      return { ...BLANK, spans };
    });
  });
  const rule = { text: widths.map((natural) => '─'.repeat(Math.min(natural, cap))).join('  '), style: DIM };
  return [...head, { ...BLANK, lead: [rule] }, ...body.flat()];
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

/** Long lists and code come in pieces, so that a growing one is drawn again only at its end. */
export function partsOf(block: Token): Part[] {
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
    case 'code': {
      const lines = token.text.split('\n');
      return Array.from({ length: Math.ceil(lines.length / CODE_LINES) }, (_, index) => {
        const code = lines.slice(index * CODE_LINES, (index + 1) * CODE_LINES).join('\n');
        const draw = (width: number) =>
          wrap(highlighter.highlight(code, token.lang?.split(/\s/)[0]), width, { hard: true });
        return { key: `${token.lang} ${code}`, draw };
      });
    }
    default:
      return whole((width) => wrap({ text: token.raw.trimEnd() }, width));
  }
}

function blocks(tokens: Token[], width: number, spaced: boolean): Row[] {
  if (width < 10) return wrap({ text: tokens.map(({ raw }) => raw).join('') }, width);
  const drawn = tokens
    .map((token) => partsOf(token).flatMap((part) => part.draw(width)))
    .filter(({ length }) => length);
  return drawn.flatMap((rows, index) => (index && spaced ? [BLANK, ...rows] : rows));
}

/** Each block comes after a blank row. */
export const markdownRows = (source: string, width: number): Row[] =>
  lex(source).flatMap((token) =>
    partsOf(token).flatMap(({ draw }, index) => [...(index ? [] : [BLANK]), ...draw(width)]),
  );

export function codeBlocks(source: string): string[] {
  const within = (tokens: Token[]): string[] =>
    (tokens as MarkedToken[]).flatMap((token) => {
      if (token.type === 'code') return token.text;
      if (token.type === 'list') return within(token.items);
      return 'tokens' in token && token.tokens ? within(token.tokens) : [];
    });
  return within(lex(source));
}
