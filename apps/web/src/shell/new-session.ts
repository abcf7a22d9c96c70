import { useEffect, useState } from 'react';
import { createSession } from '../api.ts';
import { useLibrary } from '../library.ts';

const KEY = 'new session';

/** The id of the session that "New chat" shows. A reload keeps it, with its draft and what its commands have set. */
export function useNewSession(isShown: boolean) {
  const { offline, refreshServer } = useLibrary();
  const [id, setId] = useState<string>();
  useEffect(() => {
    if (!isShown || offline) return;
    function keep(created: string) {
      sessionStorage.setItem(KEY, created);
      setId(created);
    }
    // The list of sessions says so when the server is gone, and a message does when the configuration is broken.
    void Promise.allSettled([createSession(sessionStorage.getItem(KEY) ?? undefined).then(keep), refreshServer()]);
  }, [isShown, offline, refreshServer]);

  /** Once it has begun, it is a session like any other. */
  function forget() {
    sessionStorage.removeItem(KEY);
    setId(undefined);
  }
  return { id, forget };
}
