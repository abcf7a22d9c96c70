// The commands that are no part of a turn. They load when a frontend first sends one.

import { existsSync } from 'node:fs';
import { gitBranch } from '../base/git.ts';
import { detectSandbox } from '../exec/sandbox/detect.ts';
import { currentBranch } from '../journal/branch.ts';
import type { History } from '../journal/fold-history.ts';
import { readJournal } from '../journal/read.ts';
import { listSessions, renameSession } from '../journal/sessions.ts';
import { runTurn } from '../loop/run-turn.ts';
import { UsageError } from '../protocol/failure.ts';
import type { Answers, CommandOf, Entry } from '../protocol/index.ts';
import type { SessionParts } from './open-session.ts';
import type { Session } from './session.ts';

type Request = CommandOf<
  | 'info'
  | 'models'
  | 'entries'
  | 'context'
  | 'jobs'
  | 'complete_path'
  | 'compact'
  | 'undo'
  | 'rewind'
  | 'diff'
  | 'sessions'
  | 'rename'
  | 'mcp'
  | 'patch'
  | 'check'
  | 'adopt'
  | 'replay'
>;

function measureContext({ system, tools, messages }: History): Answers['context'] {
  const sizes = {
    'System prompt': system.length,
    'Tool schemas': JSON.stringify(tools).length,
    'Your messages': 0,
    Replies: 0,
    'Tool output': 0,
  };
  for (const message of messages) {
    if (message.role !== 'assistant')
      sizes[message.role === 'user' ? 'Your messages' : 'Tool output'] += message.text.length;
    else
      for (const block of message.blocks)
        sizes.Replies += (block.type === 'call' ? block.arguments : block.text).length;
  }
  return sizes;
}

const entriesOf = ({ info }: SessionParts): Entry[] =>
  existsSync(info.path) ? currentBranch(readJournal(info.path).entries) : [];

async function undoChanges(session: Session, command: CommandOf<'undo'>): Promise<Answers['undo']> {
  const { recorder, workspace } = session.parts;
  const { checkpoints } = await session.safeguards();
  await checkpoints.settle(true);
  const report = (await import('./safeguards.ts')).undo(checkpoints, recorder.timeline, command);
  const paths = report.restored
    .slice(0, 50)
    .map(({ path }) => path)
    .join(', ');
  if (!command.preview && paths)
    recorder.record({
      type: 'user',
      origin: 'note',
      text: `The user ${command.redo ? 'put back' : 'undid'} your changes to: ${paths}`,
    });
  return workspace.redact(report);
}

function rewind(parts: SessionParts, to: number): undefined {
  const entries = entriesOf(parts);
  const at = entries.findIndex((entry) => entry.id === to && entry.type === 'user' && entry.origin === 'prompt');
  if (at < 0) throw new UsageError(`The conversation has no prompt with the id ${to}.`);
  parts.recorder.rewind(entries.slice(0, at));
  parts.workspace.seen.clear();
}

async function replayThenContinue(
  session: Session,
  { entries, fromStep, hint }: CommandOf<'replay'>,
): Promise<Answers['replay']> {
  const { replay } = await import('./replay.ts');
  const played = await session.enqueue((turn) =>
    session.prepare(turn).then(() => replay(session, turn, entries, fromStep)),
  );
  const result = await session.runTurn(async (turn) => {
    if (played.divergence) return { status: 'failed', text: `Step ${played.divergence.step} diverged.` };
    if (!fromStep)
      return { status: 'done', text: `All ${played.steps} steps did the same again.`, steps: played.steps };
    if (hint) turn.record({ type: 'user', origin: 'steer', text: hint });
    return runTurn(turn);
  });
  return { ...played, result };
}

export async function answer(session: Session, command: Request): Promise<Answers[Request['type']]> {
  const { parts } = session;
  const { settings, workspace, recorder, info } = parts;
  switch (command.type) {
    case 'info': {
      info.sandbox ??= await detectSandbox(settings.env, info.cwd).then(({ mechanism, problem }) => ({
        name: mechanism?.name,
        problem,
      }));
      return { ...info, branch: gitBranch(info.cwd) };
    }
    case 'models':
      return (await import('./model-choices.ts')).modelChoices(settings);
    case 'entries':
      return entriesOf(parts);
    case 'context':
      return measureContext(recorder.history);
    case 'jobs': {
      const { jobs } = await session.shell();
      await jobs[(command.stop ?? 0) - 1]?.stop();
      return workspace.redact(
        await Promise.all(
          jobs.map(async (job, i) => ({
            id: i + 1,
            command: job.command,
            status: await job.status(),
            tail: job.output.tail(),
          })),
        ),
      );
    }
    case 'complete_path':
      return (await import('../workspace/search/complete.ts')).completePath(workspace, command.query);
    case 'compact': {
      const { compact } = await import('../loop/compact.ts');
      return session.enqueue((turn) => compact(turn, Math.min(turn.gauge.room(turn.model), 400_000), command));
    }
    case 'undo':
      return session.enqueue(() => undoChanges(session, command));
    case 'rewind':
      return session.enqueue(async () => rewind(parts, command.to));
    case 'diff': {
      const { checkpoints } = await session.safeguards();
      await checkpoints.settle();
      return workspace.redact((await import('./safeguards.ts')).sessionDiff(checkpoints.store, recorder.timeline));
    }
    case 'mcp':
      return workspace.redact((await session.toolbox.mcp)?.status() ?? []);
    case 'patch':
      return (await import('./deliver.ts')).patchOf(session);
    case 'check':
      return session.enqueue(async (turn) => (await import('./deliver.ts')).check(session, turn, command));
    case 'adopt':
      return session.runTurn(async ({ record }) => {
        record({ type: 'user', origin: 'prompt', text: command.task });
        record({
          type: 'side_call',
          purpose: 'attempts',
          sessionId: command.from,
          model: info.model,
          usage: command.result.usage,
          costUsd: command.result.costUsd,
        });
        const conflicts = command.ref ? await (await import('./deliver.ts')).adopt(session, command.ref) : [];
        const refusal = {
          status: 'failed' as const,
          text: `The patch was not applied, since these have changed meanwhile: ${conflicts.join(', ')}.\n\n${command.result.text}`,
        };
        const ending = { ...command.result, ...(conflicts.length > 0 && refusal) };
        record({
          type: 'user',
          origin: 'note',
          text: `That request went to separate attempts. The outcome:\n${ending.text}`,
        });
        return { ...ending, sessionId: info.sessionId };
      });
    case 'replay':
      return replayThenContinue(session, command);
    case 'sessions':
      return listSessions(settings.data, command.all ? undefined : info.cwd);
    case 'rename':
      return void renameSession(info.path, workspace.redact(command.title));
  }
}
