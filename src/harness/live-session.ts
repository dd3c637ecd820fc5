import { addAbortListener } from 'node:events';
import type PQueue from 'p-queue';
import { HarnessError, hasCode, messageOf } from '../common/harness-error.js';
import type { Json } from '../common/json.js';
import type { CompiledSchema } from '../common/schema.js';
import type { Entry } from '../session/entries.js';
import { announce, type Emit } from '../session/events.js';
import { SessionLog, wakes, type Decide } from '../session/log.js';
import type { Scope, Services } from '../session/scope.js';
import { hasWork, type SessionState, type Epoch } from '../session/state.js';
import type { SessionKey, SessionStore } from '../session/store.js';
import { expiries } from '../tools/answers.js';
import type { Agent, Settings, TurnHost, WindowOf } from '../turn/host.js';
import type { Run } from '../turn/run.js';
import type { AgentResolver } from './agent.js';
import type { EventHub } from './event-hub.js';
import type { HarnessOptions } from './options.js';
import { isDead } from './owner.js';
import { RootLink } from './reports.js';
import { Slot } from './slot.js';
import { workUnderLease } from './work.js';

/** What a session needs from its harness. */
export interface SessionRuntime extends Pick<TurnHost, 'settings' | 'closing'> {
  readonly options: HarnessOptions;
  readonly store: SessionStore;
  readonly agents: AgentResolver;
  readonly events: EventHub;
  readonly queue: PQueue;
  readonly owner: string;
  use<T>(key: SessionKey, work: (live: LiveSession) => Promise<T>): Promise<T>;
  servicesOf(live: LiveSession, plugin: string, context: Json | undefined): Services;
}

/** A session in this process's memory. It takes the lease when there is work and no live owner, and runs the turns. */
export class LiveSession implements TurnHost {
  readonly log: SessionLog;
  readonly emit: Emit;
  readonly settings: Settings;
  readonly closing: TurnHost['closing'];
  streaming: TurnHost['streaming'];
  root: TurnHost['root'];
  configPaths: readonly string[] = [];
  readonly slot: Slot;
  readonly outputSchemas = new Map<string, CompiledSchema>();
  /** The last plugin command. They run one at a time. */
  pluginCommand: Promise<unknown> = Promise.resolve();
  readonly #runtime: SessionRuntime;
  readonly #services = new Map<string, Services>();
  readonly #waiters = new Set<(error: unknown) => void>();
  /** The lease that this process holds. */
  #epoch: Epoch | undefined;
  #running: Promise<void> = Promise.resolve();
  /** Work that waits for the lease with this epoch. */
  #task: { epoch: Epoch; start: (run: Run) => Promise<void> } | undefined;

  constructor(runtime: SessionRuntime, key: SessionKey) {
    ({ settings: this.settings, closing: this.closing } = this.#runtime = runtime);
    this.log = new SessionLog(runtime.store, key);
    this.emit = runtime.events.emitterFor(key, () => this.log.state.lineage?.rootId);
    this.slot = new Slot(runtime.queue);
    this.log.listeners.add((written) => this.#onChange(written));
  }

  get owned(): boolean {
    return this.#epoch !== undefined;
  }

  /** Whether this process is between the end of a turn and the end of its `afterTurn` hooks. */
  get settling(): boolean {
    return this.owned && this.log.state.last?.settled === false;
  }

  /** Resolves when this process has stopped running the session. */
  get running(): Promise<void> {
    return this.#running;
  }

  get awaited(): boolean {
    return this.#waiters.size > 0;
  }

  /** Commits a command. If that leaves work that nobody is doing, the same commit takes the lease. */
  command(decide: Decide): Promise<void> {
    return this.log.transact(async (state) => {
      const facts = await decide(state);
      const hasTask =
        this.log.markedActive ||
        hasWork(state) ||
        state.last?.settled === false ||
        !!state.lease ||
        facts.some((fact) => wakes(state, fact));
      return hasTask && this.#mayTakeLease(state)
        ? [...facts, { type: 'lease.taken', owner: this.#runtime.owner }]
        : facts;
    });
  }

  /** Catches up with the store, expires requests, and takes up the session's work if no live process owns it. */
  takeUp(): Promise<void> {
    return this.command(expiries);
  }

  /** Catches up with the store and expires requests. It takes up no work that it didn't cause. */
  async look(): Promise<void> {
    await this.log.refresh();
    if (expiries(this.log.state).length) await this.takeUp();
  }

  /** As `takeUp`, in the background. Only a process that waits for the session takes it over. */
  poll(): void {
    (this.awaited && !this.owned ? this.log.refresh().then(() => this.#takeUpIfOrphaned()) : this.log.refresh()).catch(
      (error: unknown) => {
        if (!this.owned) this.fail(error);
      },
    );
  }

  /** Does `work` under the lease of an idle session. Input that comes meanwhile waits for it. */
  async betweenTurns<T>(work: (run: Run) => Promise<T>): Promise<T> {
    const { log } = this;
    const result = Promise.withResolvers<T>();
    if (!log.state.turn && !log.state.inbox.length) await this.#running;
    await log.transact((state) => {
      if (!state.uid) throw new HarnessError('not_found', `There is no session "${log.key.id}".`);
      if (state.turn || state.inbox.length || !this.#leaseIsFree(state)) {
        throw new HarnessError(
          'session_busy',
          `Session "${log.key.id}" has a turn under way. Wait for it, or cancel it first.`,
        );
      }
      this.#task = {
        epoch: `${state.uid}:${state.seq + 1}`,
        start: (run) => run.perform(() => work(run)).then(result.resolve, result.reject),
      };
      return [{ type: 'lease.taken', owner: this.#runtime.owner }];
    });
    // The lease is given up first, so that the next command finds the session idle.
    return result.promise.finally(() => (log.state.inbox.length || log.state.turn ? undefined : this.#running));
  }

  /** Resolves once `done` holds of the state, whichever process brings that about. */
  until(done: (state: SessionState) => boolean, signal?: AbortSignal): Promise<void> {
    if (done(this.log.state)) return Promise.resolve();
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const aborting = signal && addAbortListener(signal, () => fail(signal.reason));
      const leave = () => (this.log.listeners.delete(check), this.#waiters.delete(fail), aborting?.[Symbol.dispose]());
      const check = () => done(this.log.state) && (leave(), resolve());
      const fail = (error: unknown) => (leave(), reject(error as Error));
      this.log.listeners.add(check);
      this.#waiters.add(fail);
    });
  }

  /** Rejects whoever waits on this session. */
  fail(error: unknown): void {
    for (const fail of this.#waiters) fail(error);
  }

  /** Resolves when the commands under way are written, and this process no longer runs the session. */
  async stopped(): Promise<void> {
    await this.log.drained();
    this.slot.release();
    await this.#running;
  }

  services(plugin: string): Services {
    if (!this.#services.has(plugin))
      this.#services.set(plugin, this.#runtime.servicesOf(this, plugin, this.log.state.context));
    return this.#services.get(plugin)!;
  }

  async resolveAgent(scopeOf: (plugin: string) => Scope, windowOf: WindowOf): Promise<Agent> {
    const agent = await this.#runtime.agents.resolve(scopeOf, windowOf, this.log.state.lineage?.agents);
    if (agent.configPaths.length || this.configPaths.length) this.#services.clear();
    this.configPaths = agent.configPaths;
    return agent;
  }

  outputSchema(turnId: string): CompiledSchema | undefined {
    return this.outputSchemas.get(turnId);
  }

  idle<T>(waiting: Promise<T>): Promise<T> {
    return this.slot.idle(waiting);
  }

  #mayTakeLease(state: SessionState): boolean {
    const needs = (state.turn?.input ?? state.inbox[0])?.needs;
    if (needs && !state.turn?.cancelled && !this.#runtime.agents.hasAdded(needs)) return false;
    return this.#runtime.options.runTurns !== false && !this.closing.draining.aborted && this.#leaseIsFree(state);
  }

  #leaseIsFree({ lease }: SessionState): boolean {
    if (lease?.owner === this.#runtime.owner) return lease.epoch !== this.#epoch;
    return !lease || this.log.leaseUntil <= Date.now() || isDead(lease.owner);
  }

  #takeUpIfOrphaned(): Promise<void> | undefined {
    return hasWork(this.log.state) && this.#mayTakeLease(this.log.state) ? this.takeUp() : undefined;
  }

  #onChange(written: readonly Entry[]): void {
    for (const entry of written) {
      if (entry.type === 'lease.taken') this.#start(this.log.state.lease!.epoch);
      else if (entry.type === 'turn.ended') this.outputSchemas.delete(entry.outcome.turnId);
      announce(entry, this.emit);
    }
    if (!written.length || written.some(({ type }) => type === 'turn.started' || type === 'session.created'))
      this.#services.clear();
    // Ending a cancelled turn needs no place among the running ones.
    const { turn, inbox } = this.log.state;
    if ((turn ?? inbox[0])?.cancelled) this.slot.release();
  }

  #start(epoch: Epoch): void {
    const [previous, task, { key, state }] = [this.#running, this.#task, this.log];
    this.#task = undefined;
    this.#epoch = epoch;
    const work = () =>
      workUnderLease(this, epoch, {
        task: task?.epoch === epoch ? task.start : undefined,
        runsTurns: this.#runtime.options.runTurns !== false,
        commandChild: (id, decide) => this.#runtime.use({ ...key, id }, (child) => child.command(decide)),
      });
    const own = async () => {
      await previous;
      if (!state.lineage) return work();
      return this.#runtime.use({ ...key, id: state.lineage.rootId }, async (root) => {
        if (!root.owned) await root.log.refresh();
        const link = (this.root = new RootLink(this.log, root.log, this.emit));
        await work().finally(() => link.close().then(() => (this.root = undefined)));
      });
    };
    this.#running = this.#runtime
      .use(key, own)
      .catch((error: unknown) => this.#abandon(epoch, error))
      .finally(() => this.#epoch === epoch && (this.#epoch = undefined));
  }

  /** Leaves the session's work for the next owner. */
  async #abandon(epoch: Epoch, error: unknown): Promise<void> {
    if (hasCode(error, 'lease_lost')) return;
    await this.log.commit(epoch, [{ type: 'lease.released', status: 'active' }]).catch(() => {});
    if (hasCode(error, 'closed')) return;
    if (!this.awaited)
      this.emit('warning', {
        message: `Session "${this.log.key.id}" has stopped, and can be resumed: ${messageOf(error)}`,
      });
    this.fail(error);
  }
}
