import { useLibrary } from '../library.ts';

export function Greeting() {
  const { server } = useLibrary();
  return (
    <div className="greeting">
      <h2>What shall we work on?</h2>
      <p className="quiet path">{server?.cwd}&nbsp;</p>
      <p className="quiet">
        Type <kbd>/</kbd> for commands, <kbd>@</kbd> to attach a file, or <kbd>!</kbd> to run a shell command.
      </p>
      {!!server?.warnings.length && <p className="notice">{server.warnings.join('\n')}</p>}
    </div>
  );
}
