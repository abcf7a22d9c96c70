import type { Chat } from './chat.ts';
import { type Frame, Screen } from './terminal/screen.ts';
import { highlighter } from './text/highlight.ts';
import { widthOf } from './text/measure.ts';
import { line, painted, type Row } from './text/rows.ts';
import { CYAN, DIM, paint, type Span, unpainted } from './text/style.ts';
import { spinner } from './transcript/items.ts';
import { changedRows, planRows } from './views/lakeview.ts';

const FRAME_MS = 33;
const SPINNER_MS = 125;
const TOAST_MS = 3000;
const WIDE = 110;
const CARET = '\x1b[7m';

const show = ({ lead, spans }: Row) => painted([...lead, ...spans]);
const filled = (rows: string[], height: number) => Array.from({ length: height }, (_, y) => rows[y] ?? '');

/** Puts the transcript or a page, Lakeview, the status row and Ink's dock together, and paints what changed. */
export class Display {
  /** Whether Lakeview stands beside the transcript where there is room. */
  paneWanted = true;
  /** Where the scrolling part was last drawn. */
  area = { top: 0, width: 0, height: 0 };
  readonly #chat: Chat;
  readonly #screen = new Screen();
  #dock: string[] = [];
  #toast: { text: string; until: number } | undefined;
  #timer: NodeJS.Timeout | undefined;
  #due = Number.POSITIVE_INFINITY;
  #earliest = 0;

  constructor(chat: Chat) {
    this.#chat = chat;
    const repaint = () => {
      this.#screen.forget();
      chat.dialogs.guard();
      chat.changed();
      this.refresh();
    };
    chat.on('repaint', () => this.refresh());
    chat.on('toast', (text) => this.#showToast(text));
    chat.terminal.onEnter = repaint;
    process.stdout.on('resize', repaint);
    highlighter.onLoad = () => {
      for (const { viewport } of [chat.conversation, ...chat.pages]) viewport.forget();
      this.refresh();
    };
  }

  get size(): { width: number; height: number } {
    return { width: Math.max(20, process.stdout.columns || 80), height: Math.max(5, process.stdout.rows || 24) };
  }

  get isWide(): boolean {
    return this.size.width >= WIDE;
  }

  /** A key's echo does not wait for the next frame. */
  setDock(frame: string): void {
    // Ink also sets terminal modes, which are the Terminal's business.
    if (frame.startsWith('\x1b[?')) return;
    this.#dock = frame.split('\n');
    this.#paint();
  }

  #showToast(text: string): void {
    this.#toast = { text, until: Date.now() + TOAST_MS };
    this.refresh();
  }

  /** Asks for a frame: at once after a pause, and otherwise merged with whatever else comes by then. */
  refresh(at = this.#earliest): void {
    if (at >= this.#due) return;
    clearTimeout(this.#timer);
    this.#due = at;
    this.#timer = setTimeout(() => this.#paint(), Math.max(0, at - Date.now()));
  }

  #paint(): void {
    clearTimeout(this.#timer);
    this.#due = Number.POSITIVE_INFINITY;
    const { terminal } = this.#chat;
    if (!terminal.active || !this.#dock.length) return;
    const started = Date.now();
    if (this.#toast && this.#toast.until <= started) this.#toast = undefined;
    const bytes = this.#screen.update(this.#compose());
    if (bytes) terminal.write(bytes);
    // A slow frame makes the next wait, so that drawing never starves the keyboard.
    this.#earliest = started + Math.max(FRAME_MS, 3 * (Date.now() - started));
    if (this.#chat.spinner) this.refresh(started + SPINNER_MS);
    else if (this.#toast) this.refresh(this.#toast.until);
  }

  #compose(): Frame {
    const { conversation, page } = this.#chat;
    const { width, height } = this.size;
    const dock = this.#dock.slice(2 - height);
    const upper = height - dock.length - 1;
    const paneWidth =
      !page && this.isWide && this.paneWanted && conversation.usedTools ? Math.min(52, Math.round(width * 0.3)) : 0;
    const heading =
      page
        ?.heading(width)
        .map(show)
        .slice(0, upper - 1) ?? [];
    this.area = {
      top: heading.length,
      width: paneWidth ? width - paneWidth - 1 : width,
      height: upper - heading.length,
    };
    conversation.transcript.settle();
    const body = (page ?? conversation).viewport.lines(this.area.width, this.area.height);

    // The dock marks its caret by inverse video. The real cursor goes there, for input methods and screen readers.
    const y = dock.findIndex((row) => row.includes(CARET));
    const [before = '', after = ''] = dock[y]?.split(CARET) ?? [];
    if (y >= 0) dock[y] = before + after;
    return {
      rows: [...filled([...heading, ...body], upper), show(this.#status(width)), ...dock],
      scrolling: upper,
      pane: paneWidth ? { x: width - paneWidth, rows: this.#pane(paneWidth - 2, upper) } : undefined,
      cursor: y < 0 ? undefined : { x: widthOf(unpainted(before)), y: upper + 1 + y },
    };
  }

  #pane(width: number, height: number): string[] {
    const { lakeview } = this.#chat.conversation;
    const { steps, plan } = this.#chat.view.past;
    const changed = [
      ...(height > 26 ? planRows(plan, width) : []),
      ...(height > 14 ? changedRows(steps, width) : []),
    ].map(show);
    const summaries = lakeview.viewport.lines(width, height - changed.length - 1);
    return filled([...lakeview.heading(width).map(show), ...summaries, ...changed], height).map(
      (row) => `${paint('│', DIM)} ${row}`,
    );
  }

  #status(width: number): Row {
    const { spinner: work, conversation, page, composer } = this.#chat;
    const left: Span[] = work
      ? [
          { text: `${spinner()} `, style: CYAN },
          { text: work.label },
          { text: ` ${Math.floor((Date.now() - work.since) / 1000)} s · esc to interrupt`, style: DIM },
        ]
      : [];
    const scrolled = !page && conversation.viewport.top && 'scrolled up · ctrl+end follows';
    const text = this.#toast?.text || scrolled || (composer.draft.chip && 'tab expands the paste');
    return line(left, width, text ? [{ text, style: CYAN }] : []);
  }
}
