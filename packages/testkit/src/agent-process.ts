import { type ChildProcess, spawn } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Agent, AgentOptions, Event } from '@tarn/core';
import type { Project } from './project.ts';

interface Answer {
  id: number;
  value?: unknown;
  error?: object;
  info?: Agent['info'];
}

/**
 * An embedded agent in a process of its own, since a thread cannot run as another user. It has the methods of `Agent`,
 * but their arguments must be plain data: no host tools, zod schemas or abort signals.
 */
export class AgentProcess extends EventEmitter {
  info: Agent['info'] | undefined;
  readonly #child: ChildProcess;
  readonly #exited: Promise<unknown>;
  readonly #pending = new Map<number, (answer: Answer) => void>();
  #lastId = 0;

  constructor(project: Project) {
    super();
    const host = readFileSync(new URL('agent-host.cjs', import.meta.url), 'utf8');
    this.#child = spawn(project.node, ['-e', host, join(project.bin, '../../dist/core.cjs')], {
      ...project.identity,
      cwd: project.root,
      env: {},
      stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
      serialization: 'advanced',
    });
    this.#exited = new Promise((resolve) => this.#child.on('exit', resolve));
    this.#child.on('message', (message: Answer | { event: Event }) => {
      if ('event' in message) this.emit('event', message.event);
      else this.#pending.get(message.id)?.(message);
    });
  }

  readonly open = (options: AgentOptions) => this.#call('open', [options]);
  readonly send = (...args: unknown[]) => this.#call('send', args);
  readonly prompt = (...args: unknown[]) => this.#call('prompt', args);
  readonly steer = (...args: unknown[]) => this.#call('steer', args);
  readonly interrupt = () => this.#call('interrupt', []);

  async close(): Promise<void> {
    if (this.#child.connected && this.info) await this.#call('close', []);
    if (this.#child.connected) this.#child.disconnect();
    await this.#exited;
  }

  async #call(method: string, args: unknown[]): Promise<unknown> {
    if (!this.#child.connected) throw new Error('The agent is closed.');
    const id = ++this.#lastId;
    this.#child.send({ id, method, args });
    const answer = await new Promise<Answer>((resolve) => this.#pending.set(id, resolve));
    this.#pending.delete(id);
    this.info = answer.info;
    if (answer.error) throw Object.assign(new Error(), answer.error);
    return answer.value;
  }
}
