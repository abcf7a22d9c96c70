import type { Agent } from '@tarn/core';
import type { Chat } from '../chat.ts';
import type { Scope } from './changes.ts';
import { Review } from './review.tsx';

/** A session keeps its review, and so its unsent comments, while the screen is closed. */
const reviews = new WeakMap<Agent | Chat, Review>();

const SCOPE_WORDS = new Map<string, Scope>([
  ['', 'session'],
  ['session', 'session'],
  ['turn', 'last turn'],
  ['uncommitted', 'uncommitted'],
]);

export function openReview(chat: Chat, word: string): void {
  const scope = SCOPE_WORDS.get(word.toLowerCase());
  if (!scope) throw new Error('/diff takes turn, session or uncommitted.');
  const owner = chat.agent ?? chat;
  const review = reviews.get(owner) ?? new Review(chat);
  reviews.set(owner, review);
  review.open(scope);
}
