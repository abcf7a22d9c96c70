import type { Recorder } from '../journal/recorder.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { Briefing } from './agent-files/briefing.ts';
import type { Places } from './agent-files/types.ts';
import type { Safeguards } from './safeguards.ts';

const SEARCH_LIMIT_MS = 10_000;

interface SessionParts {
  workspace: Workspace;
  recorder: Recorder;
  safeguards(): Promise<Safeguards>;
}

/** A session's instructions, whose imports its gate judges like any other reading. */
export function briefingFor(places: Places, { workspace, recorder, safeguards }: SessionParts): Briefing {
  return new Briefing({
    places,
    workspace,
    async refusalToRead(path) {
      const asker = { callId: `import ${path}`, name: 'import', origin: 'attachment', kind: 'read' } as const;
      const refusal = await (await safeguards()).judge({ kind: 'read', path }, asker);
      return refusal?.reason;
    },
    conceals: async (path) => (await safeguards()).gate.secrecy.conceals(path),
    isAllowed: async (path) => (await safeguards()).gate.allowsReading(path),
    isRestricted: async (path) => (await safeguards()).gate.restrictsReading(path),
    redactSecretsIn: async (text) => (await safeguards()).redactSecretsIn(text, AbortSignal.timeout(SEARCH_LIMIT_MS)),
    warn: (text) => recorder.emit({ type: 'notice', text }),
  });
}
