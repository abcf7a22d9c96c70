import type { Answers, CommandOf, Job } from '../../protocol/index.ts';
import type { Session } from '../session.ts';

export function measureContext(session: Session): Answers['context'] {
  const { system, tools, messages } = session.recorder.history;
  const chars = { user: 0, assistant: 0, tool: 0 };
  for (const message of messages) {
    const blocks = message.role === 'assistant' ? message.blocks : [message];
    for (const block of blocks) chars[message.role] += 'text' in block ? block.text.length : block.arguments.length;
  }
  return {
    'System prompt': system.length,
    'Tool schemas': JSON.stringify(tools).length,
    'Your messages': chars.user,
    Replies: chars.assistant,
    'Tool output': chars.tool,
  };
}

export async function jobs(session: Session, { stop }: CommandOf<'jobs'>): Promise<Job[]> {
  const shell = await session.shell();
  if (stop) await shell.jobs[stop - 1]?.stop();
  return session.workspace.redact(await shell.reportJobs());
}

export async function mcpStatus(session: Session): Promise<Answers['mcp']> {
  const servers = await session.toolbox.mcp;
  return session.workspace.redact(servers?.status() ?? []);
}
