// What a prompt brings about besides being sent: a skill that it names, and the user's hooks.
import type { Turn } from '../../loop/turn.ts';
import type { Skill } from '../agent-files/types.ts';
import type { Verdict } from '../hooks/moment.ts';
import type { Session } from '../session.ts';
import type { UserMessage } from '../steering.ts';

/** The skill or command that a prompt starts with, as /NAME, and what follows the name. */
export function skillCalledBy(session: Session, text: string): { skill: Skill; typed: string } | undefined {
  const [, name, typed = ''] = /^\/(\S+)\s*(.*)$/s.exec(text.trim()) ?? [];
  const skill = session.opening.skills.find((each) => each.isForUser && each.name === name?.toLowerCase());
  return skill && { skill, typed };
}

export async function withSkill(session: Session, message: UserMessage): Promise<UserMessage> {
  const called = skillCalledBy(session, message.text);
  if (!called) return message;
  const { skill, typed } = called;
  const { gate } = await session.safeguards();
  if (gate.restrictsReading(skill.path)) throw new Error(`A rule keeps the agent from reading ${skill.path}.`);
  const { skillText } = await import('../agent-files/skills.ts');
  const attachment = { path: skill.path, text: await skillText(skill, typed), headline: skill.kind };
  return { ...message, attachments: [attachment, ...(message.attachments ?? [])] };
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
