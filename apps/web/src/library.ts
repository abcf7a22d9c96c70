// The runs that the app can show: the server's, and those from files.
import { type Entry, messageOf } from '@tarn/core/views';
import type { Listed, ServerInfo } from '@tarn/server/feed';
import { createContext, useCallback, useContext, useEffect, useLayoutEffect, useMemo, useState } from 'react';
import { getJson } from './api.ts';
import { follow } from './follow.ts';
import { useObserved } from './observable.ts';
import { loadLibrary } from './on-demand/load.ts';
import { Run } from './run.ts';

const POLL_MS = 3000;
const HIDDEN_POLL_MS = 10_000;
const FILE_MB = 400;

/** Set for each file that this tab has opened, so that after a reload its address is not taken for a session's. */
const fileKey = (id: string) => `file ${id}`;

const embedded = document.getElementById('entries')?.textContent;
/** Set in an exported page, which has no server. */
export const exported = embedded
  ? new Run('file.0', { file: 'Exported session', entries: JSON.parse(embedded) })
  : undefined;

async function readTrajectory(file: File): Promise<Entry[]> {
  try {
    if (file.size > FILE_MB * 2 ** 20) throw new Error(`it is larger than ${FILE_MB} MB.`);
    // Unlike `file.text()`, a FileReader follows a UTF-16 byte order mark, which PowerShell writes.
    const reader = new FileReader();
    await new Promise((resolve) => Object.assign(reader, { onloadend: resolve }).readAsText(file));
    if (reader.error) throw reader.error;
    const { fromTrae } = await loadLibrary('trae');
    return fromTrae(JSON.parse(String(reader.result)));
  } catch (error) {
    throw new Error(
      `Cannot open ${file.name}: ${error instanceof SyntaxError ? 'it is not JSON. ' : ''}${messageOf(error)}`,
    );
  }
}

export function useLibrarySource() {
  const [sessions, setSessions] = useState<Listed[]>();
  const [files, setFiles] = useState(exported ? [exported] : []);
  const [offline, setOffline] = useState<string>();
  const [server, setServer] = useState<ServerInfo>();

  const refresh = useCallback(async () => {
    try {
      const fresh = await getJson<Listed[]>('/sessions');
      setSessions((old) => (JSON.stringify(old) === JSON.stringify(fresh) ? old : fresh));
      setOffline(undefined);
    } catch (error) {
      setOffline(messageOf(error));
    }
  }, []);

  useEffect(() => {
    if (exported) return undefined;
    let timer: ReturnType<typeof setTimeout> | undefined;
    // A hidden tab asks too, so that its title can tell of a question in any session.
    async function poll() {
      await refresh();
      timer = setTimeout(poll, document.hidden ? HIDDEN_POLL_MS : POLL_MS);
    }
    void poll();
    return () => clearTimeout(timer);
  }, [refresh]);

  const refreshServer = useCallback(async () => setServer(await getJson<ServerInfo>('/info')), []);

  function add(file: string, entries: Entry[]): Run {
    const id = `file.${Math.random().toString(36).slice(2, 10)}`;
    const run = new Run(id, { file, entries });
    sessionStorage.setItem(fileKey(id), file);
    setFiles((old) => [run, ...old]);
    return run;
  }
  const open = async (file: File) => add(file.name, await readTrajectory(file));
  return { server, refreshServer, sessions, files, offline, refresh, add, open };
}

export const LibraryContext = createContext<ReturnType<typeof useLibrarySource> | undefined>(undefined);

export function useLibrary() {
  const library = useContext(LibraryContext);
  if (!library) throw new Error('There is no library above this component.');
  return library;
}

/** A run, kept up to date. */
export function useRun(id: string) {
  const { sessions, files, offline, refresh } = useLibrary();
  const local = files.find((file) => file.id === id);
  const run = useObserved(useMemo(() => local ?? new Run(id), [local, id]));
  const listed = sessions?.find(({ sessionId }) => sessionId === id);
  const isFile = Boolean(local ?? sessionStorage.getItem(fileKey(id)));
  // The server can read the journal while the browser lays the page out.
  useLayoutEffect(() => {
    const stop = new AbortController();
    if (!isFile) void follow(run, stop.signal);
    return () => stop.abort();
  }, [isFile, run]);

  const isListStale = !isFile && run.loaded && sessions !== undefined && run.status !== (listed?.status ?? 'new');
  useEffect(() => {
    if (isListStale) void refresh();
  }, [isListStale, run.status, run.past.prompts.length, refresh]);

  const gone = isFile && !local && 'A file stays open only until the page is reloaded. Open it again.';
  return {
    run,
    listed,
    title: listed?.title || run.title || 'Untitled',
    problem: gone || (offline ? undefined : run.problem),
  };
}
