import { oneLine } from '@tarn/core/views';
import { createContext, type ReactNode, useContext, useEffect } from 'react';
import { useLibrary } from '../library.ts';

/** Opens the list of sessions, where it is a drawer. */
export const OpenMenu = createContext(() => {});

export function Header({ title, urgent, children }: { title: string; urgent?: boolean; children?: ReactNode }) {
  const openMenu = useContext(OpenMenu);
  const { sessions } = useLibrary();
  const isAsked = urgent || sessions?.some(({ state }) => state === 'asking');
  useEffect(() => {
    document.title = `${isAsked ? '● Needs approval · ' : ''}${oneLine(title, 60)} · Tarn`;
  }, [title, isAsked]);
  return (
    <header className="top">
      <button type="button" className="menu" aria-label="Menu" onClick={openMenu}>
        ☰
      </button>
      <div>
        <h1 title={title}>{title}</h1>
        {children}
      </div>
    </header>
  );
}
