import { useEffect, useRef, useState } from 'react';
import { Compare } from '../compare.tsx';
import { exported, LibraryContext, useLibrarySource } from '../library.ts';
import { Problem, useAttempt } from '../parts.tsx';
import { go, hrefOf, useRoute } from '../route.ts';
import { Batch } from '../runs/batch.tsx';
import { Session } from '../session.tsx';
import { Header, OpenMenu } from './header.tsx';
import { useNewSession } from './new-session.ts';
import { Sidebar } from './sidebar.tsx';

function Page({ route: [page, first, second, third] }: { route: string[] }) {
  const fresh = useNewSession(!exported && !page);
  if (page === 'compare') return <Compare left={first} right={second} />;
  if (page === 'batch') return <Batch place={first} rowQuery={second} />;
  if (page === 'session' && first) return <Session key={first} id={first} view={second} place={third} />;
  if (exported) return <Session id={exported.id} view="steps" />;
  if (page) return <Header title="There is no such page" />;
  if (!fresh.id) return <Header title="New chat" />;
  // It has the key that it will have at its own address, so the message box keeps the focus when it moves there.
  return <Session key={fresh.id} id={fresh.id} onBegun={fresh.forget} />;
}

export function App() {
  const library = useLibrarySource();
  const route = useRoute();
  const main = useRef<HTMLElement>(null);
  const [menu, setMenu] = useState(false);
  const { problem, attempt, clear } = useAttempt();

  useEffect(() => {
    if (menu) document.querySelector<HTMLElement>('.sidebar a')?.focus();
  }, [menu]);
  // Moving on clears the complaint about a file.
  useEffect(() => clear, [clear, route.join()]);

  function openFile(file?: File) {
    if (!file) return;
    setMenu(false);
    void attempt(async () => {
      const { id } = await library.open(file);
      go(route[0] === 'compare' && route[1] ? hrefOf('compare', route[1], id) : hrefOf('session', id, 'steps'));
    });
  }

  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    const takeFiles = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      if (event.type === 'drop') openFile(event.dataTransfer.files[0]);
    };
    addEventListener('dragover', takeFiles, { signal });
    addEventListener('drop', takeFiles, { signal });
    addEventListener('keydown', ({ key }) => key === 'Escape' && setMenu(false), { signal });
    addEventListener('click', ({ target }) => target instanceof Element && target.closest('a') && setMenu(false), {
      signal,
    });
    return () => controller.abort();
  });

  return (
    <LibraryContext value={library}>
      <OpenMenu value={() => setMenu(true)}>
        <div className="app" data-menu={menu} data-exported={!!exported}>
          <button type="button" className="skip" onClick={() => main.current?.focus()}>
            Skip the list of sessions
          </button>
          <Sidebar current={route[0] === 'session' ? route[1] : undefined} openFile={openFile} />
          {menu && (
            <button type="button" className="scrim" aria-label="Close the menu" onClick={() => setMenu(false)} />
          )}
          <main ref={main} tabIndex={-1} inert={menu}>
            <Problem text={problem ?? library.offline} />
            <Page route={route} />
          </main>
        </div>
      </OpenMenu>
    </LibraryContext>
  );
}
