import { resolve } from 'node:path';
import { count, messageOf } from '@tarn/core';
import type { Chat } from '../chat.ts';
import { openInEditor } from '../composer/editor.ts';
import type { Key } from '../terminal/keys.ts';
import { RED } from '../text/style.ts';
import { facts, note } from '../transcript/items.tsx';
import { Viewport } from '../transcript/viewport.ts';
import { MOVES, type Page, pager } from '../views/page.ts';
import { stepPage } from '../views/step-page.tsx';
import { findAuthor } from './author.ts';
import { Changes, SCOPES, type Scope } from './changes.ts';
import { Comments } from './comments.ts';
import { DiffPane } from './diff-pane.tsx';
import { FileList } from './file-list.tsx';
import { PreviewHeading, ReviewHeading } from './parts.tsx';

const SCOPE_NAMES = Object.keys(SCOPES) as Scope[];
const NOTHING: Record<Scope, string> = {
  'last turn': 'No turn has changed a file, or its changes have been taken back.',
  session: 'The agent has changed nothing yet.',
  uncommitted: 'Everything is committed.',
};

interface Binding {
  keys: string[];
  does: string;
  run(key: string): unknown;
}

/** The review screen: the changed files beside their diffs, and what the user can do about them. */
export class Review implements Page {
  readonly #chat: Chat;
  readonly #comments = new Comments();
  #scope: Scope = 'session';
  #changes: Changes | undefined;
  #files: FileList | undefined;
  #pane: DiffPane | undefined;
  #message = new Viewport([]);
  /** The length of the log when the list was fetched. */
  #checkpointsSeen = 0;
  /** Keys act one after another, each on what the one before has put on the screen. */
  #actions: Promise<unknown> = Promise.resolve();
  /** The fetching of the chosen file's lines. */
  #loading: Promise<unknown> = Promise.resolve();
  /** What has been typed for a question that is about to open. None of it may be taken for a key that acts. */
  #typedAhead: string | undefined;

  readonly #bindings: Binding[] = [
    { keys: ['left', 'right', 'h', 'l'], does: 'the file before, or the next', run: (key) => this.#stepFile(key) },
    { keys: ['n', 'p'], does: 'the next hunk or the one before, through all files', run: (key) => this.#stepHunk(key) },
    { keys: ['f'], does: 'find a file by its name', run: () => this.#findFile() },
    { keys: ['tab'], does: 'the last turn, the session, or all that is uncommitted', run: () => this.#nextScope() },
    { keys: ['v'], does: 'start or end a selection of lines', run: () => this.#pane?.toggleSelection() },
    { keys: ['c'], does: 'comment on the line or the selection, or edit the comment', run: () => this.#comment() },
    { keys: ['s'], does: 'send the comments as the next prompt', run: () => this.#sendComments() },
    { keys: ['x', 'X'], does: 'revert the hunk, or the whole file', run: (key) => this.#revert(key === 'x') },
    { keys: ['u'], does: 'take back the last revert', run: () => this.#undoRevert() },
    { keys: ['enter'], does: 'the step that made this change', run: () => this.#showAuthor() },
    { keys: ['e'], does: 'open the file at this line in $VISUAL or $EDITOR', run: () => this.#edit() },
    { keys: ['?'], does: 'these keys', run: () => this.#showKeys() },
  ];

  constructor(chat: Chat) {
    this.#chat = chat;
  }

  get viewport(): Viewport {
    return this.#pane?.viewport ?? this.#message;
  }

  get list(): Page['list'] {
    const files = this.#files;
    // The list waits for the first diff, so that opening takes one frame and not two.
    if (!files?.chosen || !this.viewport.items.length) return undefined;
    const { line, hunkCount = 0 } = this.#pane ?? {};
    const within = line && hunkCount > 1 ? `hunk ${line.hunk + 1} of ${hunkCount}` : '';
    return { viewport: files.viewport, title: () => files.title(within), click: (index) => files.click(index) };
  }

  get hints(): string[] {
    const send = this.#comments.count ? [`s send ${count(this.#comments.count, 'comment')}`] : [];
    const rest = ['←→ file', 'n p hunk', 'c comment', 'x revert', 'tab scope', 'enter step', 'e edit', 'esc back'];
    return [...send, ...rest, '? keys'];
  }

  get #isStale(): boolean {
    return this.#checkpointsSeen !== this.#chat.view.past.steps.timeline.all.length;
  }

  open(scope: Scope): void {
    this.#chat.pages.splice(0, this.#chat.pages.length, this);
    this.#showScope(scope);
    this.#act(() => this.#reload());
    this.#chat.changed();
  }

  followSession(): void {
    if (this.#isStale) this.#act(() => this.#isStale && this.#reload());
  }

  heading() {
    const { files, totals } = this.#changes ?? {};
    const lines = totals ? ` · +${totals.added} -${totals.removed}` : '';
    const summary = files?.length ? count(files.length, 'file') + lines : '';
    return <ReviewHeading scopes={SCOPE_NAMES} chosen={this.#scope} summary={summary} />;
  }

  press({ name, text }: Key): boolean {
    if (this.#typedAhead !== undefined && text) {
      this.#typedAhead += text;
      return true;
    }
    if (name === 'c' || name === 'f') this.#typedAhead = '';
    const move = MOVES.get(name);
    const binding = this.#bindings.find(({ keys }) => keys.includes(name));
    if (move) this.#act(() => this.#pane?.moveTo(this.#cursorInSight() + move));
    else if (binding) this.#act(() => binding.run(name));
    else if (name === 'escape' && this.#pane?.isSelecting) this.#pane.toggleSelection();
    else return false;
    return true;
  }

  choose(item: number): void {
    this.#pane?.placeCursor(item);
  }

  click(item: number): void {
    this.choose(item);
  }

  #act(action: () => unknown): void {
    const chat = this.#chat;
    this.#actions = this.#actions
      .then(() => this.#loading)
      .then(action)
      .catch((error) => chat.toast(messageOf(error)))
      // Unlike a repaint, this does not wait for the next frame.
      .finally(() => chat.changed());
  }

  /** After the wheel has carried the cursor out of sight, keys go on from what is seen. */
  #cursorInSight(): number {
    return this.viewport.nearestInSight(this.#pane?.cursor ?? 0);
  }

  #showScope(scope: Scope): void {
    this.#scope = scope;
    this.#changes = undefined;
    this.#files = undefined;
    this.#showMessage([]);
  }

  #showMessage(items: Viewport['items']): void {
    this.#pane = undefined;
    this.#message = new Viewport(items);
  }

  /** Fetches the list anew, and stays on the same file. */
  async #reload(): Promise<void> {
    const { chosen, index } = this.#files ?? {};
    this.#checkpointsSeen = this.#chat.view.past.steps.timeline.all.length;
    const changes = await Changes.fetch(this.#chat, this.#scope).catch((error: unknown) => {
      this.#showScope(this.#scope);
      this.#showMessage([note(messageOf(error), RED)]);
    });
    if (!changes) return;
    const found = changes.files.findIndex(({ path }) => path === chosen?.path);
    const around = {
      marksOf: ({ path }: { path: string }) => ({ comments: this.#comments.countIn(path) }),
      onChoose: () => this.#loadChosen(),
      onShow: (at: number) => this.#countLines(changes, at),
    };
    this.#changes = changes;
    this.#files = new FileList(changes.files, around, found < 0 ? index : found);
    if (changes.files.length) this.#loadChosen();
    else this.#showMessage([note(`${NOTHING[this.#scope]} Tab shows other changes.`)]);
  }

  #countLines(changes: Changes, index: number): void {
    const redraw = (isNews: boolean) => {
      if (!isNews) return;
      this.#files?.viewport.forget();
      this.#chat.repaint();
    };
    changes.count(index).then(redraw, (error) => this.#chat.toast(messageOf(error)));
  }

  #loadChosen(): void {
    const file = this.#files?.chosen;
    if (!file || !this.#changes) return;
    const show = (change: typeof file) => {
      if (file !== this.#files?.chosen) return;
      const before = this.#pane?.change.path === change.path ? this.#pane : undefined;
      const pane = new DiffPane(change, (line) => this.#comments.under(change.path, line)?.text);
      this.#comments.follow(change.path, pane.lines);
      if (before) pane.continueFrom(before);
      else pane.moveToHunk(0);
      this.#pane = pane;
    };
    this.#loading = this.#changes
      .withLines(file)
      .then(show, (error) => this.#showMessage([note(messageOf(error), RED)]))
      .finally(() => this.#chat.changed());
  }

  #stepFile(key: string): void {
    this.#files?.click(this.#files.index + (key === 'right' || key === 'l' ? 1 : -1));
  }

  async #stepHunk(key: string): Promise<void> {
    const by = key === 'n' ? 1 : -1;
    if (this.#pane?.moveToHunk((this.#pane.line?.hunk ?? 0) + by)) return;
    const files = this.#files;
    if (!files?.files[files.index + by]) return this.#chat.toast(`That is the ${by > 0 ? 'last' : 'first'} hunk.`);
    files.click(files.index + by);
    await this.#loading;
    if (by < 0) this.#pane?.moveToHunk(this.#pane.hunkCount - 1);
  }

  #takeTypedAhead(): string {
    const text = this.#typedAhead ?? '';
    this.#typedAhead = undefined;
    return text;
  }

  async #findFile(): Promise<void> {
    const initial = this.#takeTypedAhead();
    const options = (this.#files?.files ?? []).map(({ path }) => ({ label: path, value: path }));
    const path = await this.#chat.ask({ title: 'Go to a file', options, search: true, initial });
    if (path) this.#files?.click(this.#files.files.findIndex((file) => file.path === path));
  }

  #nextScope(): Promise<void> {
    this.#showScope(SCOPE_NAMES[(SCOPE_NAMES.indexOf(this.#scope) + 1) % SCOPE_NAMES.length] as Scope);
    return this.#reload();
  }

  async #comment(): Promise<void> {
    const typed = this.#takeTypedAhead();
    const pane = this.#pane;
    const last = pane?.selection.at(-1);
    if (!pane || !last) throw new Error('Move to a line to comment on it.');
    const { path } = pane.change;
    const old = this.#comments.under(path, last);
    const lines = old && !pane.isSelecting ? old.lines : pane.selection;
    const detail = old ? 'enter keeps it · an empty one is removed' : undefined;
    const initial = (old?.text ?? '') + typed;
    const text = await this.#chat.ask({ title: `Comment on ${path}:${last.number}`, detail, initial });
    if (text === undefined) return;
    this.#comments.set({ path, lines, text });
    if (pane.isSelecting) pane.toggleSelection();
    // The comment stands under its last line, and may have pushed that out of sight.
    pane.moveTo(pane.lines.indexOf(last));
    this.#files?.redraw();
    this.#chat.changed();
  }

  #sendComments(): void {
    if (!this.#comments.count) throw new Error('There is no comment to send. Press c on a line to write one.');
    this.#chat.pages.length = 0;
    void this.#chat.submit(this.#comments.takeAsPrompt(), { mentionedIn: '' });
  }

  #requireIdle(): void {
    if (this.#chat.busy) throw new Error('The agent is at work. Wait for it, or leave and interrupt it.');
  }

  async #revert(onlyHunk: boolean): Promise<void> {
    const pane = this.#pane;
    if (!pane) return;
    this.#requireIdle();
    const { path } = pane.change;
    if (onlyHunk && !pane.hunk) throw new Error('This change has no hunks. X reverts the file.');
    if (onlyHunk && this.#cursorInSight() !== pane.cursor) throw new Error('Move the cursor to the hunk first.');
    await this.#chat.send({ type: 'revert', ...SCOPES[this.#scope], path, hunk: onlyHunk ? pane.hunk : undefined });
    await this.#reload();
    this.#chat.toast(`Reverted ${onlyHunk ? 'a hunk of ' : ''}${path} · u takes that back`);
  }

  async #undoRevert(): Promise<void> {
    this.#requireIdle();
    const { standing } = this.#chat.view.past.steps.timeline;
    const last = standing.findLast(({ by }) => by === 'agent');
    if (!last?.prompt.isRevert) throw new Error('There is no revert to take back.');
    const { restored } = await this.#chat.send({ type: 'undo', from: last.prompt.id });
    if (!restored[0]) throw new Error('The file has changed since, so the revert stays. /undo can force it.');
    this.#chat.say(`Took back the ${last.prompt.text}.`);
    await this.#reload();
    const index = this.#files?.files.findIndex(({ path }) => path === restored[0]?.path) ?? -1;
    if (index >= 0) this.#files?.click(index);
    this.#chat.toast(`Took back the ${last.prompt.text}`);
  }

  async #showAuthor(): Promise<void> {
    if (!this.#pane) return;
    const step = await findAuthor(this.#chat, this.#pane.change.path, this.#pane.nearestChange);
    if (!step) throw new Error('No step of this session made that change.');
    this.#chat.pages.push(stepPage(step));
    this.#chat.changed();
  }

  async #edit(): Promise<void> {
    const { change, line } = this.#pane ?? {};
    if (!change) return;
    if (change.status === 'deleted') throw new Error(`${change.path} has been deleted.`);
    const file = resolve(this.#chat.info?.cwd ?? '.', change.path);
    this.#chat.terminal.lend(() => openInEditor(file, line?.place));
    await this.#reload();
  }

  #showKeys(): void {
    const moving = [['up down j k', 'move through the lines; so do pgup, pgdn, home and end'] as const];
    const acting = this.#bindings.map(({ keys, does }) => [keys.join(' '), does] as const);
    const others = [['/', 'search this diff'] as const, ['esc', 'go back; comments are kept'] as const];
    const heading = () => <PreviewHeading title="Review" text="" warns={false} />;
    this.#chat.pages.push(pager(heading, [facts('Keys', [...moving, ...acting, ...others])]));
    this.#chat.changed();
  }
}
