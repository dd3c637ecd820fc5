import { setMaxListeners } from 'node:events';
import { HarnessError, messageOf } from '../common/harness-error.js';
import type { ContextBudget } from '../context/strategy.js';
import type { ModelTarget } from '../model/target.js';
import type { Fact } from '../session/entries.js';
import type { Emit } from '../session/events.js';
import { guardProblem, HOOK_NAMES, type BoundHooks, type HookName } from '../session/hooks.js';
import type { SessionLog } from '../session/log.js';
import { type Scope, type Services } from '../session/scope.js';
import type { Epoch } from '../session/state.js';
import { StateChanges } from '../session/state-changes.js';
import type { Actor, PermissionMode } from '../session/types.js';
import type { Agent, TurnHost, WindowOf } from './host.js';
import { emptyToolbox, refreshToolbox, type Toolbox } from './toolbox.js';

export const closedError = (): HarnessError =>
  new HarnessError('closed', 'The harness is closed. Unfinished turns go on when another one takes them up.');

/**
 * One stretch of work on a session under its lease: a turn until it ends or waits, or a task between turns.
 * Once halted it commits nothing, so whatever it had started can be left behind.
 */
export class Run {
  readonly host: TurnHost;
  readonly log: SessionLog;
  readonly emit: Emit;
  readonly epoch: Epoch;
  readonly signal: AbortSignal;
  agent: Agent | undefined;
  hooks = {} as BoundHooks;
  toolbox: Toolbox = emptyToolbox;
  target!: ModelTarget;
  budget!: ContextBudget;
  #modelIndex = 0;
  readonly #actor: Actor | undefined;
  readonly #controller = new AbortController();
  readonly #halted = Promise.withResolvers<never>();
  readonly #hookChanges: StateChanges;

  constructor(host: TurnHost, epoch: Epoch, actor: Actor | undefined) {
    ({ log: this.log, emit: this.emit } = this.host = host);
    this.epoch = epoch;
    this.#actor = actor;
    this.#hookChanges = new StateChanges(this.log, (facts) => this.commit(facts()));
    // A halt may come when nothing waits for it any more.
    this.#halted.promise.catch(() => {});
    setMaxListeners(0, (this.signal = this.#controller.signal));
  }

  /** Resolves the agent unless it has one, then does `work`. Rejects with the reason of a halt as soon as there is one. */
  async perform<T>(work: () => Promise<T>): Promise<T> {
    const { draining, closed } = this.host.closing;
    const check = () => this.checkHalt();
    this.log.listeners.add(check);
    for (const signal of [draining, closed]) signal.addEventListener('abort', check);
    try {
      check();
      return await Promise.race([
        this.#halted.promise,
        this.signal.aborted ? this.#halted.promise : this.#resolveAgent().then(work),
      ]);
    } finally {
      this.log.listeners.delete(check);
      for (const signal of [draining, closed]) signal.removeEventListener('abort', check);
    }
  }

  /** Whether work is under way that a draining harness waits for. */
  protected get finishing(): boolean {
    return !!this.log.state.turn?.calls.some((call) => call.started && !call.result && !call.review?.internal);
  }

  protected checkHalt(): void {
    const { lease } = this.log.state;
    const { draining, closed } = this.host.closing;
    if (lease?.epoch !== this.epoch)
      this.halt(new HarnessError('lease_lost', 'The session was deleted, or another process has taken it over.'));
    else if (draining.aborted && (closed.aborted || !this.finishing)) this.halt(closedError());
  }

  halt(reason: unknown): void {
    this.#halted.reject(reason);
    this.#controller.abort(reason);
  }

  /** Commits the facts, after any plugin state that hooks have changed. */
  commit(facts: Fact[]): Promise<void> {
    if (this.signal.aborted) return Promise.reject(this.signal.reason as Error);
    const changes = this.#hookChanges.take();
    return changes.length || facts.length ? this.log.commit(this.epoch, changes.concat(facts)) : Promise.resolve();
  }

  services(plugin: string): Services {
    return this.host.services(plugin);
  }

  readonly scope = (plugin: string): Scope => ({
    ...this.services(plugin),
    actor: this.#actor,
    signal: this.signal,
    state: this.#hookChanges.of(plugin),
  });

  /** Moves on to the next fallback model, if there is one. */
  async fallBack(): Promise<boolean> {
    if (this.#modelIndex + 1 >= this.agent!.models.length) return false;
    this.#modelIndex++;
    await this.chooseModel();
    return true;
  }

  async chooseModel(): Promise<void> {
    this.target = await this.host.settings.resolveModel(this.agent!.models[this.#modelIndex]!);
    this.budget = this.#budgetOf(this.target);
  }

  /** The mode that a command has set, else the policy's own. */
  get mode(): PermissionMode | undefined {
    return (this.host.root?.state ?? this.log.state).mode ?? this.agent?.policy.mode;
  }

  #budgetOf({ name, window, maxOutput = Infinity }: ModelTarget): ContextBudget {
    const { strategy, modelSettings } = this.host.settings;
    const { maxOutputTokens } = modelSettings;
    return strategy.budget({
      window,
      statedWindow: this.log.state.windows.get(name),
      maxOutput: maxOutputTokens && Math.min(maxOutputTokens, maxOutput),
    });
  }

  async #resolveAgent(): Promise<void> {
    const windowOf: WindowOf = async (model) => this.#budgetOf(await this.host.settings.resolveModel(model)).window;
    const agent = this.agent ?? (await this.host.resolveAgent(this.scope, windowOf));
    for (const name of HOOK_NAMES) {
      const bound = agent.hooks.flatMap(({ plugin, hooks }) => {
        const hook = hooks[name] as ((event: object) => unknown) | undefined;
        return hook
          ? [(fields: object) => this.#callHook(name, plugin, () => hook({ ...this.scope(plugin), ...fields }))]
          : [];
      });
      Object.assign(this.hooks, { [name]: bound });
    }
    this.agent = agent;
    await this.chooseModel();
    await refreshToolbox(this);
  }

  async #callHook(name: HookName, plugin: string, call: () => unknown): Promise<unknown> {
    this.signal.throwIfAborted();
    let said: unknown;
    try {
      said = await call();
    } catch (error) {
      throw new HarnessError('hook_failed', `The ${name} hook of ${plugin} threw: ${messageOf(error)}`, {
        cause: error,
      });
    }
    const problem = guardProblem(name, said);
    if (problem) throw new HarnessError('hook_failed', `The ${name} hook of ${plugin} ${problem}`);
    return said;
  }
}
