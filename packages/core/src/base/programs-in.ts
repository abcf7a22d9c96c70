const START_OF_COMMAND =
  /(?:^|[;&|({\n`]|\b(?:then|do|else|if|type|command -v) )\s*(?:\w+=\S*\s+)*([\w.+:-]+)(?=$|[\s;&|)`])/g;

/** The programs that a command line seems to run. It is a glance, good for hints and never for a permission. */
export function programsIn(command: string): string[] {
  return [...new Set([...command.matchAll(START_OF_COMMAND)].map(([, program = '']) => program))];
}
