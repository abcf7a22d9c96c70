import type { Turn } from '../../loop/turn.ts';
import { UsageError } from '../../protocol/failure.ts';
import type { Answers, CommandOf } from '../../protocol/index.ts';
import type { Session } from '../session.ts';
import { prepareContext, runLoop, takeTurn } from '../take-turn.ts';
import { Player } from './player.ts';

async function playRecording(
  session: Session,
  turn: Turn,
  { entries, fromStep }: CommandOf<'replay'>,
): Promise<Player> {
  const { options, copy } = session.opening;
  if (options.copy !== 'sealed') throw new UsageError('A replay needs an agent that works in a sealed copy.');
  const total = entries.filter(({ type, agent }) => type === 'reply' && agent === 'main').length;
  if (!total) throw new UsageError('The recording has no steps.');
  if (fromStep && fromStep > total) throw new UsageError(`The recording has only ${total} steps.`);

  await prepareContext(session, turn);
  const { checkpoints } = await session.safeguards();
  const player = new Player(entries, { checkpoints, timeline: session.recorder.timeline, gitDir: copy?.gitDir });
  await player.play(turn, fromStep);
  if (player.divergence && !entries.some(({ type }) => type === 'snapshot')) {
    turn.emit({ type: 'notice', text: "The recording has no snapshot of its files, so it was played on today's." });
  }
  return player;
}

/** Plays a recording. With `fromStep`, the live model takes over at that step. */
export async function replay(session: Session, command: CommandOf<'replay'>): Promise<Answers['replay']> {
  const { steps, divergence } = await session.enqueue((turn) => playRecording(session, turn, command));
  const result = await takeTurn(session, async (turn) => {
    if (divergence) return { status: 'failed', text: `Step ${divergence.step} diverged.` };
    if (!command.fromStep) return { status: 'done', text: `All ${steps} steps did the same again.`, steps };
    if (command.hint) turn.record({ type: 'user', origin: 'steer', text: command.hint });
    return runLoop(session, turn);
  });
  return { steps, divergence, result };
}
