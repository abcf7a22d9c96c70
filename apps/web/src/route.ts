// The place in the app is in the address's fragment, which works in an exported file too.
import { useSyncExternalStore } from 'react';

export const hrefOf = (...parts: (string | number)[]): string => `#/${parts.join('/')}`;

export const stepHref = (id: string, step: number): string => hrefOf('session', id, 'steps', step);

export function go(href: string, replace = false): void {
  if (replace) location.replace(href);
  else location.assign(href);
  // The browser's own event comes later, perhaps after the next key.
  dispatchEvent(new Event('hashchange'));
}

function subscribe(listener: () => void) {
  addEventListener('hashchange', listener);
  return () => removeEventListener('hashchange', listener);
}

export const useRoute = (): string[] =>
  useSyncExternalStore(subscribe, () => location.hash)
    .slice(2)
    .split('/');
