import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { ReadBuffer, serializeMessage } from '@modelcontextprotocol/sdk/shared/stdio.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import type { Settings } from './settings.js';

const GRACE_MS = 500;
const STDERR_KEPT = 1000;

const running = new Set<ProcessTransport>();
const killAll = () => running.forEach((transport) => transport.signal('SIGKILL'));

/** Stdio to a process group. The SDK's own transport ends only the first process, and passes on more of the environment. */
export class ProcessTransport implements Transport {
  onclose?: () => void;
  onmessage?: Transport['onmessage'];
  /** The end of what the server wrote to stderr. */
  stderr = '';
  readonly #settings: Settings;
  readonly #buffer = new ReadBuffer();
  #child?: ChildProcessWithoutNullStreams;
  #drained?: Promise<unknown>;
  #closing?: Promise<void>;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  async start(): Promise<void> {
    const { command, args, env, cwd } = this.#settings;
    // Node reports a missing folder as a missing program.
    if (cwd && !existsSync(cwd)) throw new Error(`its folder ${cwd} doesn't exist. Check "cwd".`);
    const child = spawn(command!, args ?? [], { cwd, env: { PATH: process.env.PATH, ...env }, detached: true });
    if (child.pid !== undefined) {
      this.#child = child;
      if (!running.size) process.on('exit', killAll);
      running.add(this);
      this.#drained = new Promise((resolve) => child.once('close', resolve));
      child.once('exit', () => void this.close());
      child.stdin.on('error', () => void this.close());
      child.stdout.on('data', (chunk: Buffer) => this.#read(chunk));
      child.stderr.setEncoding('utf8').on('data', (text: string) => this.#note(text));
    }
    await once(child, 'spawn').catch((cause: NodeJS.ErrnoException) => {
      const advice = /\s/.test(command!)
        ? 'No shell runs "command", so put its arguments in "args"'
        : 'Install it, or give its path';
      throw cause.code === 'ENOENT' ? new Error(`${cause.message}. ${advice}.`, { cause }) : cause;
    });
  }

  send(message: JSONRPCMessage): Promise<void> {
    this.#child?.stdin.write(serializeMessage(message));
    return Promise.resolve();
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#end());
  }

  signal(signal: NodeJS.Signals): void {
    try {
      process.kill(-this.#child!.pid!, signal);
    } catch {
      // The group has ended already.
    }
  }

  async #end(): Promise<void> {
    const child = this.#child;
    if (child) {
      child.stdin.end();
      for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
        await Promise.race([this.#drained, sleep(GRACE_MS, undefined, { ref: false })]);
        this.signal(signal);
      }
      child.stdout.destroy();
      child.stderr.destroy();
      if (running.delete(this) && !running.size) process.off('exit', killAll);
    }
    this.onclose?.();
  }

  #note(text: string): void {
    this.stderr = (this.stderr + text).slice(-STDERR_KEPT);
  }

  #read(chunk: Buffer): void {
    try {
      this.#buffer.append(chunk);
    } catch (error) {
      this.#note(String(error));
      return void this.close();
    }
    for (;;) {
      try {
        const message = this.#buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch {
        // Servers print banners and logs between messages.
      }
    }
  }
}
