import type { CommandOf, Result } from '../../protocol/index.ts';
import type { AnswerSchema } from '../answer-schema.ts';
import { withAttachments } from '../attach.ts';
import { smallFilesNamedIn } from '../named-files.ts';
import type { Session } from '../session.ts';
import { runLoop, takeTurn } from '../take-turn.ts';
import { fromHook, runPromptHooks, skillCalledBy, withSkill } from './before-prompt.ts';

async function answerSchemaOf(session: Session, command: CommandOf<'prompt'>): Promise<AnswerSchema | undefined> {
  const { outputSchema, hostChecks, tag = '' } = command;
  if (!outputSchema) return undefined;
  const { AnswerSchema, checkAgainst } = await import('../answer-schema.ts');
  if (!hostChecks) return new AnswerSchema(outputSchema, await checkAgainst(outputSchema));
  return new AnswerSchema(outputSchema, async (value, signal) => {
    const { outcome, text } = await session.toolbox.callHost(tag, tag, value, signal);
    return outcome === 'failed' ? text : undefined;
  });
}

export async function prompt(session: Session, command: CommandOf<'prompt'>): Promise<Result> {
  const schema = await answerSchemaOf(session, command);
  const text = session.opening.copy?.translate(command.text) ?? command.text;
  return takeTurn(
    session,
    async (turn) => {
      const { objection, context } = await runPromptHooks(session, turn, text);
      if (objection) return { status: 'failed', text: `A hook stopped this prompt:\n${objection}` };
      const named = await smallFilesNamedIn(session, text);
      const attach = [...(command.attach ?? []), ...named];
      const message = await withSkill(
        session,
        await withAttachments(session, { ...command, text, attach }),
        turn.context.signal,
      );
      const recorded = turn.record({ type: 'user', origin: 'prompt', ...message });
      if (context) turn.record({ type: 'user', origin: 'note', text: fromHook(context) });
      turn.tally.newPaths.push(...attach.map((path) => session.workspace.absolute(path)));
      session.lakeview.beginTurn(recorded.text);
      if (!schema) return runLoop(session, turn);

      turn.record({ type: 'user', origin: 'note', text: schema.instruction });
      const ending = await runLoop(session, turn, (answer) => schema.objection(answer, turn.context.signal));
      if (ending.status !== 'done') return ending;
      return { ...ending, text: JSON.stringify(schema.output), output: schema.output };
    },
    command.tag,
  );
}

/** A message that a hook must see first, or that calls a skill, is left for a turn of its own. */
export async function steer(session: Session, command: CommandOf<'steer'>): Promise<boolean> {
  if (session.settings.hooks.prompt.length || skillCalledBy(session, command.text)) return false;
  return session.steer(await withAttachments(session, command));
}
