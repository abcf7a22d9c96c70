// What the word before the caret could become: a command's name, or the path of a file.
import type { Option } from '@tarn/core/commands';
import { useEffect, useState } from 'react';
import { sendCommand } from '../api.ts';
import { COMMANDS, nameWithArgument } from '../commands/table.ts';
import type { Run } from '../run.ts';

const COMMAND_NAME = /^\/[\w-]*$/;
const MENTION = /(?<=^|\s)@[^\s"]{0,200}$/;

export const SUGGESTIONS_ID = 'suggestions';
export const suggestionId = (index: number): string => `suggestion-${index}`;

function commandsStartingWith(word: string, run: Run): Option[] {
  const skills = run.activity.info?.skills ?? [];
  const own = COMMANDS.filter(
    ({ name, yieldsToSkill }) => !yieldsToSkill || !skills.some((skill) => skill.name === name),
  );
  return [
    ...own.map((command) => ({ label: nameWithArgument(command), hint: command.summary, value: `/${command.name}` })),
    ...skills.map(({ name, description }) => ({ label: `/${name}`, hint: description, value: `/${name}` })),
  ].filter(({ value }) => value.startsWith(word.toLowerCase()));
}

function usePaths(sessionId: string, mention: string | undefined): Option[] {
  const [found, setFound] = useState<{ mention: string; paths: string[] }>();
  useEffect(() => {
    if (!mention) return undefined;
    let isLatest = true;
    sendCommand(sessionId, { type: 'complete_path', query: mention.slice(1) }).then(
      (paths) => isLatest && setFound({ mention, paths }),
      // Sending the message will say what is wrong.
      () => {},
    );
    return () => {
      isLatest = false;
    };
  }, [sessionId, mention]);
  // The last list stays while the word grows, so that it does not flicker.
  const paths = found && mention?.startsWith(found.mention) ? found.paths : [];
  return paths.map((path) => ({ label: path, value: /\s/.test(path) ? `@"${path}"` : `@${path}` }));
}

/** `word` is what an option replaces. Enter takes the first option only for the start of a command's name. */
export function useSuggestions(run: Run, beforeCaret: string) {
  const mention = MENTION.exec(beforeCaret)?.[0];
  const paths = usePaths(run.id, mention);
  if (!COMMAND_NAME.test(beforeCaret)) return { word: mention ?? '', options: paths, enterTakesFirst: false };
  const options = commandsStartingWith(beforeCaret, run);
  const isWhole = options.some(({ value }) => value === beforeCaret.toLowerCase());
  return { word: beforeCaret, options, enterTakesFirst: !isWhole };
}

interface Props {
  options: Option[];
  selected: number | undefined;
  choose(option: Option): void;
}

/** The focus stays in the message, whose keys move the selection. */
export function Suggestions({ options, selected, choose }: Props) {
  useEffect(() => {
    if (selected !== undefined) document.getElementById(suggestionId(selected))?.scrollIntoView({ block: 'nearest' });
  }, [selected]);
  return (
    <div id={SUGGESTIONS_ID} className="suggestions" role="listbox" aria-label="Suggestions">
      {options.map((option, index) => (
        <button
          key={option.label}
          id={suggestionId(index)}
          type="button"
          role="option"
          aria-selected={index === selected}
          onClick={() => choose(option)}
        >
          <code>{option.label}</code> <span className="quiet">{option.hint}</span>
        </button>
      ))}
    </div>
  );
}
