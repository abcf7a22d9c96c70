// What a prompt brings about besides being sent: a skill that it names, and the user's hooks.
import type { Turn } from '../../loop/turn.ts';
import type { Skill } from '../agent-files/types.ts';
import { withAttachments } from '../attach.ts';
import type { Verdict } from '../hooks/moment.ts';
import type { Session } from '../session.ts';
import type { UserMessage } from '../steering.ts';

type Attachment = NonNullable<UserMessage['attachments']>[number];

async function skillAttachment(session: Session, skill: Skill, typed: string): Promise<Attachment> {
  // The file may have become a link to a secret since it was found.
  const safeguards = await session.safeguards();
  const asker = { callId: `attach ${skill.path}`, name: 'attach', origin: 'attachment', kind: 'read' } as const;
  const refusal = await safeguards.judge({ kind: 'read', path: skill.path }, asker);
  if (refusal) throw new Error(`/${skill.name} was not sent: ${refusal.reason}.`);
  const { skillText } = await import('../agent-files/skill-text.ts');
  const { cwd: root, sessionId } = session.opening.facts;
  return { path: skill.path, text: await skillText(skill.path, { typed, root, sessionId }), headline: skill.kind };
}

/** If a prompt starts with the /NAME of a skill, a command or an MCP server's prompt, a function that gets its text. */
export function skillCalledBy(
  session: Session,
  text: string,
): ((signal: AbortSignal) => Promise<Attachment>) | undefined {
  const [, name, typed = ''] = /^\/(\S+)\s*(.*)$/s.exec(text.trim()) ?? [];
  const skill = session.opening.skills.find((each) => each.isForUser && each.name === name?.toLowerCase());
  if (skill) return () => skillAttachment(session, skill, typed);
  const prompt = session.toolbox.prompts.find(({ command }) => command.name === name?.toLowerCase());
  if (!prompt) return undefined;
  return async (signal) => ({ path: prompt.command.path, text: await prompt.text(typed, signal), headline: 'prompt' });
}

/** The workspace's files that a skill names after `@`. Any other is left for the model to ask for. */
async function filesNamedIn({ workspace }: Session, { text }: Attachment): Promise<string[]> {
  const { importsIn } = await import('../agent-files/imports.ts');
  const paths = importsIn(text, workspace.root, workspace.home);
  return paths.filter((path) => workspace.holds(workspace.resolve(path))).map((path) => workspace.display(path));
}

export async function withSkill(session: Session, message: UserMessage, signal: AbortSignal): Promise<UserMessage> {
  const attachment = await skillCalledBy(session, message.text)?.(signal);
  if (!attachment) return message;
  const attached = message.attachments ?? [];
  const isNew = (path: string) => !attached.some((each) => each.path === path);
  const attach = (await filesNamedIn(session, attachment)).filter(isNew);
  const { attachments: named = [] } = await withAttachments(session, { text: '', attach });
  return { ...message, attachments: [attachment, ...named, ...attached] };
}

/** Runs the hooks for the start of the session, if this is its first prompt, and then those for the prompt. */
export async function runPromptHooks(session: Session, { context }: Turn, prompt: string): Promise<Verdict> {
  const configured = session.settings.hooks;
  if (!configured.session_start.length && !configured.prompt.length) return {};
  const { hooks } = await session.safeguards();
  const source = session.opening.lastStoredId ? 'resume' : 'startup';
  const atStart = await hooks.atStart(source, context);
  if (atStart.context) session.record({ type: 'user', origin: 'note', text: fromHook(atStart.context) });
  const verdict = await hooks.at({ event: 'prompt', prompt }, context);
  context.signal.throwIfAborted();
  return verdict;
}

export const fromHook = (text: string): string => `A hook of the user's adds:\n${text}`;
