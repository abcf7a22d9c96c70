// Markdown becomes elements, never HTML: markup in it stays text, and an image is only a link.
import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import { createElement, Fragment, memo, type ReactNode, useContext } from 'react';
import { Marked, Sought } from './text.tsx';

const LONGEST = 100_000;

const ENTITY = /&#?\w+;/g;

/** The browser knows every entity. Its parser is given the entity alone, which can hold no markup. */
function decoded(text: string): string {
  const decode = (entity: string) => new DOMParser().parseFromString(`<p>${entity}`, 'text/html').body.textContent;
  return text.replace(ENTITY, decode);
}

const all = (tokens: Token[] = []): ReactNode =>
  createElement(Fragment, null, ...tokens.map((token) => draw(token as MarkedToken)));

const link = (href: string, label: ReactNode) =>
  /^(https?:\/\/|mailto:)/i.test(href) ? (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {label}
    </a>
  ) : (
    <span title={href}>{label}</span>
  );

const row = (cell: 'th' | 'td', cells: Tokens.TableCell[]) =>
  createElement(
    'tr',
    null,
    ...cells.map(({ tokens, align }) => createElement(cell, { style: { textAlign: align ?? 'left' } }, all(tokens))),
  );

function draw(token: MarkedToken): ReactNode {
  switch (token.type) {
    case 'paragraph':
      return <p>{all(token.tokens)}</p>;
    case 'heading':
      return createElement(`h${Math.min(6, token.depth + 2)}`, null, all(token.tokens));
    case 'blockquote':
    case 'strong':
    case 'em':
    case 'del':
      return createElement(token.type, null, all(token.tokens));
    case 'br':
    case 'hr':
      return createElement(token.type);
    case 'code':
      return <pre>{token.text}</pre>;
    case 'codespan':
      return <code>{token.text}</code>;
    case 'list':
      return token.ordered ? <ol start={Number(token.start)}>{all(token.items)}</ol> : <ul>{all(token.items)}</ul>;
    case 'list_item':
      return <li>{all(token.tokens)}</li>;
    case 'checkbox':
      return token.checked ? '☑ ' : '☐ ';
    case 'table':
      return (
        <table>
          <thead>{row('th', token.header)}</thead>
          {createElement('tbody', null, ...token.rows.map((cells) => row('td', cells)))}
        </table>
      );
    case 'link':
      return link(decoded(token.href), all(token.tokens));
    case 'image':
      return link(decoded(token.href), `[image: ${decoded(token.text || token.href)}]`);
    case 'text':
      return token.tokens ? all(token.tokens) : decoded(token.raw);
    case 'escape':
      return token.text;
    case 'space':
    case 'def':
      return null;
    default:
      return token.raw;
  }
}

/** A text with a search hit is shown as it was written, since the hit may span its marks. */
export const Markdown = memo(({ text }: { text: string }) => {
  const isPlain = useContext(Sought)?.test(text) || text.length > LONGEST;
  try {
    if (!isPlain) return <div className="prose">{all(Lexer.lex(text, { gfm: true, breaks: true }))}</div>;
  } catch {
    // Nesting too deep for the parser is still readable as it is.
  }
  return (
    <div className="plain">
      <Marked text={text} />
    </div>
  );
});
