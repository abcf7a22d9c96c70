// Decides on the connections of sandboxed commands, which wait meanwhile.
import type { Connecting, ConnectionGuard, Destination } from '../exec/network/guard.ts';
import type { Needs } from '../protocol/names.ts';
import { formatHost } from '../protocol/rules.ts';
import type { Approvals, Asker } from './approvals.ts';
import type { Judgement } from './judge-command.ts';
import { describeDestination } from './judge-connection.ts';
import type { Refusal } from './refusal.ts';
import type { Objection } from './verdict.ts';

/** The call in which a command starts. */
export interface CommandCall {
  asker: Asker;
  command: string;
  mayConnect: boolean;
  /** Puts a refusal into the result of the call's turn. */
  onRefusal?(refusal: Refusal): void;
}

export const hasWholeNetwork = (needs: Needs | undefined): boolean =>
  needs === 'unsandboxed' || Boolean(needs?.includes('network'));

/** Programs that only read or edit files do not connect, but git does, and so can a redirection of bash's. */
export function mayConnect(command: string, effect: Judgement['effect'] | undefined): boolean {
  return effect === 'edits' ? /\bgit\b|\/dev\/tcp\//.test(command) : effect !== 'reads';
}

interface ConnectionsParts {
  approvals: Approvals;
  objectionsTo(destination: Destination): Objection[];
  keepsToItself: boolean;
}

/** What the commands of a session share: the rules, and the user, who is asked one question at a time. */
export class Connections {
  readonly parts: ConnectionsParts;
  /** By command line: what the user allowed only after that command had ended. It holds for its next run. */
  readonly allowedLate = new Map<string, Set<string>>();
  #lastQuestion: Promise<unknown> = Promise.resolve();
  #waitedMs = 0;
  #waitingSince: number | undefined;

  constructor(parts: ConnectionsParts) {
    this.parts = parts;
  }

  guardFor(call: CommandCall): ConnectionGuard {
    return new CommandGuard(this, call);
  }

  /** Runs `ask` once the earlier questions have their answers. */
  inTurn<T>(ask: () => Promise<T>): Promise<T> {
    const answer = this.#lastQuestion.then(async () => {
      const since = performance.now();
      this.#waitingSince = since;
      try {
        return await ask();
      } finally {
        this.#waitedMs += performance.now() - since;
        this.#waitingSince = undefined;
      }
    });
    this.#lastQuestion = answer.catch(() => {});
    return answer;
  }

  workingTime(): number {
    return (this.#waitingSince ?? performance.now()) - this.#waitedMs;
  }
}

interface Connection {
  destination: Destination;
  job: Connecting;
  tell(remark: string): void;
}

/** What an answer to this objection settles: the rule that it lacks, or else that host and port. */
const topicOf = ({ rule }: Objection, destination: Destination) => rule ?? formatHost(destination);

const nameOf = ({ number }: Connecting) => (number ? `Job ${number}` : 'The command');

/** A yes or a no holds for as long as something of the command runs, so that its retries raise no new question. */
class CommandGuard implements ConnectionGuard {
  readonly mayConnect: boolean;
  readonly keepsToItself: boolean;
  readonly #shared: Connections;
  readonly #call: CommandCall;
  /** The topics to which the user has said yes, and those that have been refused. */
  readonly #allowed: Set<string>;
  readonly #refused = new Map<string, Refusal>();
  readonly #undecided = new Set<Promise<unknown>>();
  #hasAsked = false;

  constructor(shared: Connections, call: CommandCall) {
    this.mayConnect = call.mayConnect;
    this.keepsToItself = shared.parts.keepsToItself;
    this.#shared = shared;
    this.#call = call;
    this.#allowed = shared.allowedLate.get(call.command) ?? new Set();
    shared.allowedLate.delete(call.command);
  }

  allows(destination: Destination): boolean {
    return !this.#shared.parts.objectionsTo(destination).length;
  }

  async judge(destination: Destination, job: Connecting, tell: Connection['tell']): Promise<string | undefined> {
    const objections = this.#openObjections(destination);
    const needsUser = this.#shared.parts.approvals.wouldAsk(objections) && !this.#refusalOf(objections, destination);
    const connection = { destination, job, tell };
    const decision = needsUser ? this.#shared.inTurn(() => this.#ask(connection)) : this.#decide(connection);
    this.#undecided.add(decision);
    const refusal = await decision.finally(() => this.#undecided.delete(decision));
    return refusal && `Tarn's sandbox refused this connection: ${refusal.reason}.`;
  }

  async answered(): Promise<void> {
    while (this.#undecided.size) await Promise.allSettled(this.#undecided);
  }

  workingTime(): number {
    return this.#shared.workingTime();
  }

  /** Without those that the user has overruled for this command. */
  #openObjections(destination: Destination): Objection[] {
    const isOverruled = (objection: Objection) =>
      objection.answer === 'ask' && this.#allowed.has(topicOf(objection, destination));
    return this.#shared.parts.objectionsTo(destination).filter((objection) => !isOverruled(objection));
  }

  #refusalOf(objections: Objection[], destination: Destination): Refusal | undefined {
    return objections.map((objection) => this.#refused.get(topicOf(objection, destination))).find(Boolean);
  }

  /** A command that has tried many hosts and ended leaves the user one question, not one for each. */
  async #ask(connection: Connection): Promise<Refusal | undefined> {
    const isStale = this.#hasAsked && !(await connection.job.isRunning());
    const isUnsettled = this.#openObjections(connection.destination).length > 0;
    if (isStale && isUnsettled) return { kind: 'declined', reason: 'the command has ended' };
    this.#hasAsked = true;
    return this.#decide(connection);
  }

  /** It judges afresh, since the answer about another connection may have settled this one while it waited. */
  async #decide(connection: Connection): Promise<Refusal | undefined> {
    const { destination, job } = connection;
    const objections = this.#openObjections(destination);
    if (!objections.length) return undefined;
    const earlier = this.#refusalOf(objections, destination);
    if (earlier) return earlier;

    const access = { kind: 'host', name: destination.name, port: destination.port } as const;
    const request = { access, asker: this.#asker(job), withdrawn: job.gone };
    const refusal = await this.#shared.parts.approvals.decide(objections, request);
    const topics = objections.map((objection) => topicOf(objection, destination));
    if (!refusal) await this.#allow(topics, connection);
    else if (!job.gone.aborted) this.#refuse(topics, refusal, connection);
    return refusal;
  }

  /** A job has outlived its call, and so asks in its own name. */
  #asker({ number }: Connecting): Asker {
    const { asker } = this.#call;
    return number ? { ...asker, callId: `job_${number}`, name: `job ${number}`, origin: 'job' } : asker;
  }

  async #allow(topics: string[], { destination, job, tell }: Connection): Promise<void> {
    for (const topic of topics) this.#allowed.add(topic);
    if (await job.isRunning()) return;
    this.#shared.allowedLate.set(this.#call.command, this.#allowed);
    const host = describeDestination(destination);
    tell(`${nameOf(job)} ended before the user allowed ${host}. If it gave up waiting, run the same command again.`);
  }

  #refuse(topics: string[], refusal: Refusal, { destination, job, tell }: Connection): void {
    // Connections that need no question are decided side by side, and one report is enough.
    if (topics.every((topic) => this.#refused.has(topic))) return;
    for (const topic of topics) this.#refused.set(topic, refusal);
    const host = describeDestination(destination);
    const reason = refusal.kind === 'unattended' ? refusal.reason : `it connects to ${host}, and ${refusal.reason}`;
    this.#call.onRefusal?.({ ...refusal, reason });
    tell(
      `${nameOf(job)} was denied a connection: ${reason}. Do not try another way to that host. If the task needs it, say so.`,
    );
  }
}
