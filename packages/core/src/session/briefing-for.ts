import type { Recorder } from '../journal/recorder.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { Briefing } from './agent-files/briefing.ts';
import type { Places } from './agent-files/types.ts';
import type { Safeguards } from './safeguards.ts';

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
    conceals: async (path) => (await safeguards()).gate.conceals(path),
    isAllowed: async (path) => (await safeguards()).gate.allowsReading(path),
    warn: (text) => recorder.emit({ type: 'notice', text }),
  });
}
