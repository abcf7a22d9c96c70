import { oneLine } from '@tarn/core/views';
import { createContext, type ReactNode, useContext, useEffect } from 'react';

/** Opens the list of sessions, where it is a drawer. */
export const OpenMenu = createContext(() => {});

export function Header({ title, urgent, children }: { title: string; urgent?: boolean; children?: ReactNode }) {
  const openMenu = useContext(OpenMenu);
  useEffect(() => {
    document.title = `${urgent ? '● Needs approval · ' : ''}${oneLine(title, 60)} · Tarn`;
  }, [title, urgent]);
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
