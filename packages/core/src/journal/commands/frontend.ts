import type { Answers, Command, FileChange } from '../../protocol/index.ts';

export interface Option<Value = string> {
  label: string;
  hint?: string;
  value: Value;
}

export interface Choice<Value> {
  title: string;
  detail?: string;
  options: Option<Value>[];
  /** The list can be long, so typing should narrow it. */
  search?: boolean;
  /** Makes an option of typed text that matches none. */
  other?(text: string): Option<Value>;
}

/** What a command is about to do to the files. */
export interface Preview<Value> {
  title: string;
  text: string;
  /** The text has something that the user should not overlook. */
  warns: boolean;
  changes: FileChange[];
  /** The ways to go ahead. The first is what the user asked for, and the safest. */
  options: [Option<Value>, ...Option<Value>[]];
  /** For a frontend that lets the user leave files out: every file, also those with no lines to show. */
  files: FileChange[];
  /** Turns an option's value into one that goes ahead without these files. */
  without(value: Value, leftOut: FileChange[]): Value;
}

/** All that a command needs of a frontend. Each question resolves to undefined if the user backs out. */
export interface Frontend {
  /** It shows the result of a call that the user started, so a command need not repeat it. */
  drawsUsersCalls?: boolean;
  send<C extends Command>(command: C): Promise<Answers[C['type']]>;

  choose<Value>(choice: Choice<Value>): Promise<Value | undefined>;
  askText(question: { title: string; detail?: string }): Promise<string | undefined>;
  confirm<Value>(preview: Preview<Value>): Promise<Value | undefined>;

  /** Shows plain text, which is no part of the conversation. */
  say(text: string): void;
  showChanges(title: string, changes: FileChange[]): void;
  /** The command has begun something slow, which the user can interrupt. */
  showBusy(label: string): void;
  /** Hands the user a message to edit and send. */
  offerDraft(text: string): void;
}

/** The options of a choice that have every word that has been typed. */
export function matchingOptions<Value>(
  { options = [], other }: Partial<Choice<Value>>,
  typed: string,
): Option<Value>[] {
  const query = typed.trim();
  const words = query.toLowerCase().split(/\s+/);
  const found = options.filter(({ label, hint = '' }) => {
    const text = `${label} ${hint}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
  return other && query && !found.length ? [other(query)] : found;
}
