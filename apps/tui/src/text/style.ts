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
}

export const mix = (...styles: (string | undefined)[]): string => styles.filter(Boolean).join(';');
export const paint = (text: string, style?: string): string => (style && text ? `\x1b[${style}m${text}\x1b[0m` : text);
export const unpainted = (text: string): string => text.replace(/\x1b\[[\d;]*m/g, '');
