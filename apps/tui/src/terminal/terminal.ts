import { spawn } from 'node:child_process';

const { stdin, stdout } = process;
const MOUSE = ['1002', '1006'];

function clipboardProgram({ TMUX, WAYLAND_DISPLAY, WSL_DISTRO_NAME, DISPLAY } = process.env): string[] | undefined {
  if (process.platform === 'darwin') return ['pbcopy'];
  if (WAYLAND_DISPLAY) return ['wl-copy'];
  if (DISPLAY) return ['xclip', '-selection', 'clipboard'];
  if (WSL_DISTRO_NAME) return ['clip.exe'];
  return TMUX ? ['tmux', 'load-buffer', '-w', '-'] : undefined;
}

/** The terminal's modes, which are put back however Tarn ends. */
export class Terminal {
  /** Called when the screen is Tarn's again, and blank. */
  onEnter = () => {};
  active = false;
  /** When another program last gave the terminal back. A Ctrl+C that was meant for it arrives only then. */
  lentUntil = 0;
  #closed = false;
  readonly #modes: string[];

  constructor(mouse: boolean) {
    this.#modes = ['1049', '2004', ...(mouse ? MOUSE : [])];
    process.on('exit', () => this.leave()).on('SIGTSTP', this.suspend);
  }

  write(text: string): void {
    stdout.write(text);
  }

  enter(): void {
    if (this.active || this.#closed) return;
    this.active = true;
    stdin.setRawMode(true);
    // No wrapping at the edge, so a row that the terminal measures differently cannot spill.
    // Kitty's keyboard protocol tells Shift+Enter from Enter, and where a key is on a layout without Latin letters.
    this.write(`${this.#modes.map((mode) => `\x1b[?${mode}h`).join('')}\x1b[?7l\x1b[>5u`);
    this.onEnter();
  }

  /** With `listening`, keys still come one by one. */
  leave(listening = false): void {
    try {
      if (this.active)
        this.write(
          `\x1b[<u\x1b[0m\x1b[?7h${this.#modes
            .toReversed()
            .map((mode) => `\x1b[?${mode}l`)
            .join('')}\x1b[?25h`,
        );
      stdin.setRawMode(listening);
    } catch {
      // The terminal has gone.
    }
    this.active = false;
  }

  close(): void {
    this.#closed = true;
    this.leave();
  }

  /** Gives the terminal to something else until `use` returns. */
  lend<T>(use: () => T): T {
    this.leave();
    try {
      return use();
    } finally {
      this.enter();
      this.lentUntil = Date.now();
    }
  }

  /** Stops the whole process group, as Ctrl+Z would, since a parent such as npm must stop too. */
  readonly suspend = (): void => {
    process.off('SIGTSTP', this.suspend);
    this.lend(() => process.kill(0, 'SIGTSTP'));
    process.on('SIGTSTP', this.suspend);
  };

  /** Tries both the terminal, which also works over SSH, and the system's own program. */
  copy(text: string): void {
    this.write(`\x1b]52;c;${Buffer.from(text).toString('base64')}\x07`);
    const [program, ...args] = clipboardProgram() ?? [];
    if (!program) return;
    const child = spawn(program, args, { stdio: ['pipe', 'ignore', 'ignore'], detached: true }).on('error', () => {});
    child.stdin.on('error', () => {}).end(text);
    child.unref();
  }
}
