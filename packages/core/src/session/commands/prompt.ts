import type { CommandOf, Result } from '../../protocol/index.ts';
import type { AnswerSchema } from '../answer-schema.ts';
import { withAttachments } from '../attach.ts';
import { smallFilesNamedIn } from '../named-files.ts';
import type { Session } from '../session.ts';
import { runLoop, takeTurn } from '../take-turn.ts';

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

/** A prompt that starts with /NAME brings that skill's file along. */
function skillFilesFor(session: Session, text: string): string[] {
  const firstWord = text.trim().split(/\s/, 1)[0]?.toLowerCase();
  return session.opening.facts.skills.filter(({ name }) => firstWord === `/${name}`).map(({ path }) => path);
}

export async function prompt(session: Session, command: CommandOf<'prompt'>): Promise<Result> {
  const schema = await answerSchemaOf(session, command);
  const text = session.opening.copy?.translate(command.text) ?? command.text;
  const attach = [...(command.attach ?? []), ...skillFilesFor(session, command.text)];
  return takeTurn(
    session,
    async (turn) => {
      const named = await smallFilesNamedIn(session, text);
      const message = await withAttachments(session, { ...command, text, attach: [...attach, ...named] });
      const recorded = turn.record({ type: 'user', origin: 'prompt', ...message });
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
