import { useEffect, useState } from 'react';
import { createSession } from '../api.ts';

const KEY = 'new session';

/** The id of the session that "New chat" shows. A reload keeps it, with its draft and what its commands have set. */
export function useNewSession(isShown: boolean, isOffline: boolean) {
  const [id, setId] = useState<string>();
  useEffect(() => {
    if (!isShown || isOffline) return;
    createSession(sessionStorage.getItem(KEY) ?? undefined).then(
      (created) => {
        sessionStorage.setItem(KEY, created);
        setId(created);
      },
      // The list of sessions already says so when the server is gone.
      () => {},
    );
  }, [isShown, isOffline]);

  /** Once it has begun, it is a session like any other. */
  function forget() {
    sessionStorage.removeItem(KEY);
    setId(undefined);
  }
  return { id, forget };
}
