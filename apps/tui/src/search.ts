import type { Chat } from './chat.ts';
import type { Key } from './terminal/keys.ts';

const DIRECTIONS = new Map<string, 1 | -1>([
  ['enter', -1],
  ['up', -1],
  ['down', 1],
]);

/** Searches the page or the transcript as the user types. */
export async function search(chat: Chat, initial = ''): Promise<void> {
  const { viewport } = chat.page ?? chat.conversation;

  function find(query: string, direction: 1 | -1): void {
    const isNewQuery = query !== viewport.query;
    viewport.query = query;
    const item = viewport.find(isNewQuery ? -1 : direction, isNewQuery);
    if (item !== undefined) chat.page?.choose?.(item);
    else if (query) chat.toast('No match');
  }

  function onKey({ name }: Key, query: string): boolean {
    const direction = DIRECTIONS.get(name);
    if (!direction && query === viewport.query) return false;
    find(query, direction ?? -1);
    return true;
  }

  if (initial) find(initial, -1);
  await chat.ask({ title: 'Search', detail: 'enter or ↑ earlier · ↓ later · esc close', initial, onKey });
  find('', -1);
  chat.repaint();
}
