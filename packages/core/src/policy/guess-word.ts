import type { WordPart, Word as Written } from 'unbash';

/** What the variables that a command line has set so far can hold. */
export type Variables = Map<string, string[] | undefined>;

export const usualVariables = (): Variables => new Map(Object.entries({ TMPDIR: ['/tmp'], HOME: ['~'], PWD: ['.'] }));

const MOST = 64;

function choicesOf(part: WordPart, variables: Variables): string[] | undefined {
  if (part.type === 'DoubleQuoted') return join(part.parts, variables);
  if (part.type === 'Glob') return [part.text];
  if (part.type === 'BraceExpansion')
    return /^\{[^{}$`'"]*,[^{}$`'"]*\}$/.test(part.text) ? part.text.slice(1, -1).split(',') : undefined;
  if ('value' in part) return [part.value];
  return variables.get(/^\$(?:(\w+)|\{(\w+)\})$/.exec(part.text)?.slice(1).join('') ?? '');
}

function join(parts: readonly WordPart[], variables: Variables): string[] | undefined {
  let starts = [''];
  for (const part of parts) {
    const choices = choicesOf(part, variables);
    if (!choices || starts.length * choices.length > MOST)
      return starts.every(Boolean) ? starts.map((start) => `${start}*`) : undefined;
    starts = starts.flatMap((start) => choices.map((choice) => start + choice));
  }
  return starts;
}

/**
 * The paths or patterns that a word with variables or braces likely stands for. Undefined if it could be anything.
 * It serves to tell what a careless command would destroy, and never to allow one.
 */
export const guessWord = (word: Written, variables: Variables): string[] | undefined =>
  word.parts ? join(word.parts, variables) : [word.value];
