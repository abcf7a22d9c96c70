// Only the terminal's own palette and attributes, with no backgrounds, so that every theme stays readable.
export const [BOLD, DIM, ITALIC, UNDERLINE, INVERSE, STRUCK] = ['1', '2', '3', '4', '7', '9'];
const colour = (code: string) => (process.env.NO_COLOR ? '' : code);
export const [RED, GREEN, YELLOW, MAGENTA, CYAN] = [
  colour('31'),
  colour('32'),
  colour('33'),
  colour('35'),
  colour('36'),
];

/** `style` is a list of SGR parameters. */
export interface Span {
  text: string;
  style?: string;
  /** The address that it opens. */
  link?: string;
}

export const mix = (...styles: (string | undefined)[]): string => styles.filter(Boolean).join(';');
export const paint = (text: string, style?: string): string => (style && text ? `\x1b[${style}m${text}\x1b[0m` : text);
export const unpainted = (text: string): string => text.replace(/\x1b\[[\d;]*m|\x1b\]8;[^\x1b]*\x1b\\/g, '');

/** For each code that ends a style, the codes that it ends. */
const ENDED_BY: Record<string, RegExp> = {
  0: /./,
  22: /^[12]$/,
  23: /^3$/,
  24: /^4$/,
  27: /^7$/,
  29: /^9$/,
  39: /^3\d$/,
};

/** A line that Ink has drawn, as spans again. */
export function spansIn(line: string): Span[] {
  const spans: Span[] = [];
  let active: string[] = [];
  for (const [, codes, text] of line.matchAll(/\x1b\[([\d;]*)m|([^\x1b]+)/g)) {
    if (text) spans.push({ text, style: active.join(';') });
    for (const code of codes?.split(';') ?? []) {
      const ended = ENDED_BY[code];
      active = ended ? active.filter((each) => !ended.test(each)) : [...active, code];
    }
  }
  return spans;
}
