// The commands that are no part of a turn. They load when a frontend first sends one.
import { existsSync } from 'node:fs';
import { dataFolder } from '../config/folders.ts';
import { gitBranch } from '../files/git.ts';
import { currentBranch } from '../journal/branch.ts';
import type { History } from '../journal/fold-history.ts';
import { readJournal } from '../journal/read.ts';
import { listSessions, renameSession } from '../journal/sessions.ts';
import { UsageError } from '../protocol/failure.ts';
import type { Answers, CommandOf, Entry } from '../protocol/index.ts';
import { detectSandbox } from '../sandbox/detect.ts';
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

function entriesOf(parts: SessionParts): Entry[] {
  const { loaded, info } = parts;
  parts.loaded = undefined;
  return currentBranch(loaded ?? (existsSync(info.path) ? readJournal(info.path).entries : []));
}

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
      return (await import('../config/choices.ts')).modelChoices(settings);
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
      return (await import('../files/complete.ts')).completePath(workspace, command.query);
    case 'compact': {
      const { compact } = await import('../context/compact.ts');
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
    case 'sessions':
      return listSessions(dataFolder(settings.env), command.all ? undefined : info.cwd);
    case 'rename':
      return void renameSession(info.path, workspace.redact(command.title));
  }
}
