import type { Chat } from './chat.ts';
import { SPINNER_AT_REST, SPINNER_MS, spinner } from './components/basics.tsx';
import { Still } from './components/draw.tsx';
import { type Area, type Areas, GUTTER, measureLayout, type RegionName, type Shape } from './components/layout.tsx';
import { StatusRow } from './components/status-row.tsx';
import { SidePanel } from './panel/side-panel.tsx';
import { type Frame, Screen } from './terminal/screen.ts';
import { highlighter } from './text/highlight.ts';
import { widthOf } from './text/measure.ts';
import { DIM, paint, unpainted } from './text/style.ts';

const FRAME_MS = 33;
const TOAST_MS = 3000;
const WIDE = 110;
const CARET = '\x1b[7m';
const DIVIDER = `${paint('│', DIM)} `;

/** Fills the regions of the layout, and paints what changed. */
export class Display {
  /** Whether Lakeview stands beside the transcript where there is room. */
  paneWanted = true;
  /** Where each region was last drawn. */
  areas: Areas = { body: { x: 0, y: 0, width: 0, height: 0 } };
  readonly #chat: Chat;
  readonly #screen = new Screen();
  readonly #panel = new SidePanel();
  readonly #heading = new Still();
  readonly #title = new Still();
  readonly #status = new Still();
  /** The shapes that the screen has had at this size, as text. A menu that opens and closes goes back and forth. */
  readonly #layouts = new Map<string, Areas>();
  #dock: string[] = [];
  #toast: { text: string; until: number } | undefined;
  #cancelFrame = () => {};
  #due = Number.POSITIVE_INFINITY;
  #earliest = 0;

  constructor(chat: Chat) {
    this.#chat = chat;
    const repaint = () => {
      this.#screen.forget();
      this.#layouts.clear();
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
    // Ink is still in the middle of its own drawing, during which it can draw no other component.
    queueMicrotask(() => this.#paint());
  }

  #showToast(text: string): void {
    this.#toast = { text, until: Date.now() + TOAST_MS };
    this.refresh();
  }

  /** Asks for a frame: at once after a pause, and otherwise merged with whatever else comes by then. */
  refresh(at = this.#earliest): void {
    if (at >= this.#due) return;
    this.#cancelFrame();
    this.#due = at;
    this.#cancelFrame = schedule(() => this.#paint(), at - Date.now());
  }

  #paint(): void {
    this.#cancelFrame();
    this.#due = Number.POSITIVE_INFINITY;
    const { terminal } = this.#chat;
    if (!terminal.active || !this.#dock.length) return;
    const started = Date.now();
    if (this.#toast && this.#toast.until <= started) this.#toast = undefined;
    const bytes = this.#screen.update(this.#compose());
    if (bytes) terminal.write(bytes);
    // A slow frame makes the next wait, so that drawing never starves the keyboard.
    this.#earliest = started + Math.max(FRAME_MS, 3 * (Date.now() - started));
    // Ink takes about a millisecond for each item, which is best spent while the user reads this frame.
    (this.#chat.page ?? this.#chat.conversation).viewport.drawAhead();
    if (this.#chat.spinner) this.refresh(started + SPINNER_MS);
    else if (this.#toast) this.refresh(this.#toast.until);
  }

  #compose(): Frame {
    const { conversation, page, spinner: busy } = this.#chat;
    const { height } = this.size;
    const dock = this.#dock.slice(2 - height);
    const above = height - dock.length;

    // The dock marks its caret by inverse video. The real cursor goes there, for input methods and screen readers.
    const caretRow = dock.findIndex((row) => row.includes(CARET));
    const [before = '', after = ''] = dock[caretRow]?.split(CARET) ?? [];
    if (caretRow >= 0) dock[caretRow] = before + after;
    const cursor = caretRow < 0 ? undefined : { x: widthOf(unpainted(before)), y: above + caretRow };

    const frame: Frame = { rows: [...Array(above).fill(''), ...dock], scrolling: above - 1, cursor };
    conversation.transcript.settle();
    // Until a session opens there is only the dock, and the first key's echo need not wait for a layout.
    if (conversation.viewport.items.length || page || busy || this.#toast) this.#fillRegions(frame, dock.length);
    return frame;
  }

  #fillRegions(frame: Frame, dockRows: number): void {
    const { conversation, page } = this.#chat;
    const { width, height } = this.size;
    const heading = this.#heading.lines(page?.heading(width), width);
    const listRows = Math.min(height, page?.list?.viewport.items.length ?? 0);
    const hasPanel = !page && this.isWide && this.paneWanted && conversation.usedTools;
    this.areas = this.#layOut({ width, height, headingRows: heading.length, listRows, hasPanel, dockRows });
    const contents: Record<RegionName, (area: Area) => string[] | undefined> = {
      heading: () => heading,
      list: (area) => page?.list?.viewport.lines(area.width, area.height),
      title: (area) => this.#title.lines(page?.list?.title(), area.width),
      body: (area) => (page ?? conversation).viewport.lines(area.width, area.height),
      panel: (area) => this.#panel.lines(conversation.view, conversation.panelSteps, area.width, area.height),
      status: (area) => this.#statusLines(area.width),
    };
    for (const [name, area] of Object.entries(this.areas)) place(frame, area, contents[name as RegionName](area) ?? []);
  }

  #layOut(shape: Shape): Areas {
    const key = JSON.stringify(shape);
    const areas = this.#layouts.get(key) ?? measureLayout(shape);
    this.#layouts.set(key, areas);
    return areas;
  }

  #statusLines(width: number): string[] {
    const { spinner: busy, conversation, page, composer } = this.#chat;
    const work = busy && { label: busy.label, seconds: Math.floor((Date.now() - busy.since) / 1000) };
    const scrolled = !page && conversation.viewport.top && 'scrolled up · ctrl+end follows';
    const remark = this.#toast?.text || scrolled || (composer.draft.chip && 'tab expands the paste');
    if (!work && !remark) return [];
    const lines = this.#status.lines(<StatusRow work={work} remark={remark} />, width);
    return lines.map((line) => line.replace(SPINNER_AT_REST, spinner()));
  }
}

/** Gives the function that cancels it. Even the shortest timer would put the thread to sleep and wake it again. */
function schedule(task: () => void, inMs: number): () => void {
  if (inMs > 0) {
    const timer = setTimeout(task, inMs);
    return () => clearTimeout(timer);
  }
  const immediate = setImmediate(task);
  return () => clearImmediate(immediate);
}

/** A region that does not start at the left edge goes into the frame's pane, behind a line. */
function place(frame: Frame, { x, y, height }: Area, lines: string[]): void {
  for (let row = 0; row < height; row++) {
    const line = lines[row] ?? '';
    if (x === 0) {
      frame.rows[y + row] = line;
    } else {
      frame.pane ??= { x: x - GUTTER + 1, rows: [] };
      frame.pane.rows[y + row] = DIVIDER + line;
    }
  }
}
