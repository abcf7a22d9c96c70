import { messageOf } from '@tarn/core/views';
import { useEffect, useState } from 'react';

export interface Loaded<T> {
  value?: T;
  problem?: string;
}

/** Loads whenever `key` changes, and not at all without one. The old value stays until the new one has come. */
export function useLoaded<T>(key: unknown, load: () => Promise<T>): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  useEffect(() => {
    if (!key) return undefined;
    let isWanted = true;
    load().then(
      (value) => isWanted && setLoaded({ value }),
      (error) => isWanted && setLoaded({ problem: messageOf(error) }),
    );
    return () => {
      isWanted = false;
    };
  }, [key]);
  return key ? loaded : {};
}
