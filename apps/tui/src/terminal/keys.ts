import type { Key as InkKey } from 'ink';

/** `name` is such as `a`, `enter`, `ctrl+left` or `paste`. `text` is what the key would insert. */
export interface Key {
  name: string;
  text?: string;
}

const NAMED = {
  upArrow: 'up',
  downArrow: 'down',
  leftArrow: 'left',
  rightArrow: 'right',
  pageUp: 'pageup',
  pageDown: 'pagedown',
  home: 'home',
  end: 'end',
  return: 'enter',
  escape: 'escape',
  tab: 'tab',
  backspace: 'backspace',
  delete: 'delete',
} as const;
const CONTROLS: Record<string, string> = { '\r': 'enter', '\t': 'tab', '\x1f': 'ctrl+_' };

/** Ink reports all that one read brought as one input, so fast typing can be several keys. */
export function keysOf(input: string, key: InkKey): Key[] {
  const named = Object.entries(NAMED).find(([flag]) => key[flag as keyof typeof NAMED])?.[1];
  if (named === 'escape') return [{ name: named }];
  if (named || key.ctrl || key.meta || key.super) {
    const modifiers = [key.ctrl && 'ctrl+', key.meta && 'alt+', key.super && 'super+', key.shift && named && 'shift+'];
    return [{ name: modifiers.filter(Boolean).join('') + (named ?? input.toLowerCase()) }];
  }
  // Over a slow link, a mouse report can arrive in two parts.
  if (/^\[<\d+;\d+;\d+[Mm]$/.test(input)) return [];
  // A terminal without bracketed paste gives several lines at once, and none of them may be sent.
  if (/[\r\n][^\r\n]/.test(input)) return [{ name: 'paste', text: input }];
  return (input.match(/[\0-\x1f]|[^\0-\x1f]+/g) ?? []).map((text) => {
    if (text >= ' ') return { name: text.length === 1 ? text : 'text', text };
    return { name: CONTROLS[text] ?? `ctrl+${String.fromCharCode(96 + text.charCodeAt(0))}` };
  });
}

export function verticalStep({ name }: Key): 1 | -1 | undefined {
  if (name === 'up' || name === 'ctrl+p') return -1;
  return name === 'down' || name === 'ctrl+n' ? 1 : undefined;
}

export const isBackingOut = ({ name }: Key): boolean => name === 'escape' || name === 'ctrl+c';

export interface MouseEvent {
  kind: 'press' | 'drag' | 'release' | 'wheel-up' | 'wheel-down';
  x: number;
  y: number;
}

type KindsByButton = Record<number, MouseEvent['kind']>;
const BUTTONS_DOWN: KindsByButton = { 0: 'press', 32: 'drag', 64: 'wheel-up', 65: 'wheel-down' };
const BUTTONS_UP: KindsByButton = { 0: 'release' };

/** Ink has no mouse, and drops these sequences. */
export function mouseEvents(data: string): MouseEvent[] {
  return [...data.matchAll(/\x1b\[<(\d+);(\d+);(\d+)([Mm])/g)].flatMap(([, button, x, y, ending]) => {
    const kind = (ending === 'M' ? BUTTONS_DOWN : BUTTONS_UP)[Number(button)];
    return kind ? { kind, x: Number(x) - 1, y: Number(y) - 1 } : [];
  });
}
