import { USER_COMMANDS } from '@tarn/core/commands';

/** The commands whose names start with what has been typed. */
export function CommandMenu({ typed, choose }: { typed: string; choose(text: string): void }) {
  const commands = typed ? USER_COMMANDS.filter(({ name }) => `/${name}`.startsWith(typed.toLowerCase())) : [];
  if (!commands.length) return null;
  return (
    <nav className="command asked options" aria-label="Commands">
      {commands.map(({ name, argument, summary }) => (
        <button key={name} type="button" onClick={() => choose(`/${name} `)}>
          /{name} {argument} <span className="quiet">{summary}</span>
        </button>
      ))}
    </nav>
  );
}
