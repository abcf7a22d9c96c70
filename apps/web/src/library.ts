// The runs that the app can show: the server's, and those from files.
import { fromTrae } from '@tarn/core/trae';
import { type Entry, messageOf } from '@tarn/core/views';
import type { Listed } from '@tarn/server/feed';
import { createContext, useCallback, useContext, useEffect, useMemo, useState, useSyncExternalStore } from 'react';
import { follow, getJson } from './api.ts';
import { Run } from './run.ts';

const POLL_MS = 3000;
const QUESTION_POLL_MS = 1000;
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
    void refresh();
    const timer = setInterval(() => document.hidden || refresh(), POLL_MS);
    return () => clearInterval(timer);
  }, [refresh]);

  async function open(file: File): Promise<Run> {
    const id = `file.${Math.random().toString(36).slice(2, 10)}`;
    const run = new Run(id, { file: file.name, entries: await readTrajectory(file) });
    sessionStorage.setItem(fileKey(id), file.name);
    setFiles((old) => [run, ...old]);
    return run;
  }
  return { sessions, files, offline, refresh, open };
}

export const LibraryContext = createContext<ReturnType<typeof useLibrarySource> | undefined>(undefined);

export function useLibrary() {
  const library = useContext(LibraryContext);
  if (!library) throw new Error('There is no library above this component.');
  return library;
}

function onVisibility(listener: () => void) {
  document.addEventListener('visibilitychange', listener);
  return () => document.removeEventListener('visibilitychange', listener);
}

/** A run, kept up to date. A stream stays open only during a turn and in a visible tab, since a browser allows few at once. */
export function useRun(id: string) {
  const { sessions, files, offline, refresh } = useLibrary();
  const local = files.find((file) => file.id === id);
  const run = useMemo(() => local ?? new Run(id), [local, id]);
  const listed = sessions?.find(({ sessionId }) => sessionId === id);
  const [failure, setFailure] = useState<{ run: Run; text: string }>();
  const [nudges, setNudges] = useState(0);
  useSyncExternalStore(run.subscribe, () => run.version);

  const isFile = Boolean(local ?? sessionStorage.getItem(fileKey(id)));
  // This changes when a turn starts in another tab, or another Tarn adds to the journal.
  const stamp = offline ?? (listed?.state === 'running' || listed?.state === 'asking' ? 'live' : listed?.time);
  const hidden = useSyncExternalStore(onVisibility, () => document.hidden);
  const wanted = !isFile && !hidden && sessions && `${stamp} ${nudges}`;
  useEffect(() => {
    if (!wanted) return undefined;
    const controller = new AbortController();
    async function keepUp() {
      for await (const messages of follow(
        run.id,
        { journal: run.journal, after: run.view.lastId },
        controller.signal,
      )) {
        setFailure(undefined);
        run.receive(messages);
      }
    }
    keepUp().catch((error) => controller.signal.aborted || setFailure({ run, text: messageOf(error) }));
    return () => controller.abort();
  }, [run, wanted]);

  // A job can ask between turns, when no stream says that its question has closed or that another has come.
  const asksBetweenTurns = listed?.state === 'asking' && !run.activity.running;
  useEffect(() => {
    if (!asksBetweenTurns) return undefined;
    const timer = setInterval(() => setNudges((n) => n + 1), QUESTION_POLL_MS);
    return () => clearInterval(timer);
  }, [asksBetweenTurns]);

  const { status } = run;
  useEffect(() => {
    if (!isFile && status !== 'unfinished') void refresh();
  }, [isFile, status, refresh]);

  const gone = isFile && !local && 'A file stays open only until the page is reloaded. Open it again.';
  return {
    run,
    listed,
    title: listed?.title || run.title || 'Untitled',
    problem: gone || (failure?.run === run ? failure.text : undefined),
    nudge: () => setNudges((n) => n + 1),
  };
}
