import type { ProcessOptions, Workspace, WorkspaceProcess } from '../workspace.js';
import { BoundedOutput } from './bounded-output.js';

/** One started command: its output, and how it ended. */
export class CommandRun {
  readonly #process: WorkspaceProcess;
  readonly #output: BoundedOutput;
  #exit: Awaited<WorkspaceProcess['exited']> | undefined;
  #stopping: Promise<void> | undefined;
  readonly exited: Promise<void>;
  /** Resolves, and never rejects, once nothing that it started is left. */
  readonly ended: Promise<unknown>;

  static async start(
    workspace: Workspace,
    command: string,
    options: Omit<ProcessOptions, 'onOutput'>,
  ): Promise<CommandRun> {
    const output = new BoundedOutput();
    const process = await workspace.spawn!(command, { ...options, onOutput: (chunk) => output.write(chunk) });
    return new CommandRun(process, output);
  }

  private constructor(process: WorkspaceProcess, output: BoundedOutput) {
    this.#process = process;
    this.#output = output;
    this.exited = process.exited.then((exit) => {
      this.#exit = exit;
    });
    this.ended = Promise.allSettled([this.exited, process.ended]);
  }

  get running(): boolean {
    return !this.#exit;
  }

  /** A sentence for the model. */
  get status(): string {
    if (!this.#exit) return 'Still running.';
    return this.#exit.signal ? `Ended by ${this.#exit.signal}.` : `Exit code ${this.#exit.code}.`;
  }

  /** The output since the last report, then `ending` on a line of its own. */
  report(ending = this.status): string {
    const text = this.#output.take(!this.running);
    return text ? `${text}${text.endsWith('\n') ? '' : '\n'}[${ending}]` : `[No output. ${ending}]`;
  }

  /** Whether it exits before the time is up and before `signal` aborts. */
  async exitsWithin(ms: number, signal?: AbortSignal): Promise<boolean> {
    const { promise: interrupted, resolve } = Promise.withResolvers<unknown>();
    const timer = setTimeout(resolve, ms);
    signal?.addEventListener('abort', resolve);
    try {
      if (!signal?.aborted) await Promise.race([this.exited, interrupted]);
      return !this.running;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', resolve);
    }
  }

  stop(): Promise<void> {
    return (this.#stopping ??= this.#process.kill().then(() => this.exited));
  }
}
