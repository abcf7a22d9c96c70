import { useSyncExternalStore } from 'react';

/** State that lives outside React, since it outlasts the components that draw it. */
export class Observable {
  version = 0;
  readonly #listeners = new Set<() => void>();

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  protected changed(): void {
    this.version++;
    for (const listener of this.#listeners) listener();
  }
}

/** Draws the component again whenever the state changes. */
export function useObserved<State extends Observable>(state: State): State {
  useSyncExternalStore(state.subscribe, () => state.version);
  return state;
}

/** Makes one for each session, and keeps it while the page is open. */
export function oneForEachSession<State>(create: (sessionId: string) => State): (sessionId: string) => State {
  const all = new Map<string, State>();
  return (sessionId) => {
    const state = all.get(sessionId) ?? create(sessionId);
    all.set(sessionId, state);
    return state;
  };
}
