import { HarnessError, type HarnessEvent, type Scope } from 'turnkeep';
import type { TurnEnd } from './layout.js';
import { Pacer } from './pacer.js';
import { threadOf, type Setup, type TurnRecord } from './records.js';
import { Reply } from './reply.js';

const DEFAULT_EDIT_INTERVAL_MS = 1500;
/** How far this machine's clock may be ahead of the platform's. */
const CLOCK_SKEW_MS = 10 * 60_000;

const PROGRESS = [
  'step.started',
  'step.retried',
  'step.ended',
  'text.delta',
  'tool.started',
  'tool.ended',
  'request.opened',
] as const;

type Where = Pick<Scope, 'warn'> & { session: Pick<Scope['session'], 'id' | 'tenant' | 'rootId' | 'background'> };

const keyOf = (tenant: string, id: string) => `${tenant}\n${id}`;

export const warnProcess = (message: string): void => process.emitWarning(message, 'TurnkeepWarning');

/**
 * Keeps a {@link Reply} for each turn that runs in this process. Events only make it prompt. The hooks that await it
 * make it certain, since they run under the lease, and run again in whichever process takes the session over.
 */
export class Delivery {
  readonly #setup: Setup;
  readonly #pacer: Pacer;
  readonly #current = new Map<string, Reply>();
  /** They may outlast their hooks' time limit, and so their place in `#current`. */
  readonly #finishing = new Set<Reply>();

  constructor(setup: Setup) {
    this.#setup = setup;
    this.#pacer = new Pacer(setup.options.editIntervalMs ?? DEFAULT_EDIT_INTERVAL_MS);
    const { harness } = setup;
    const replyTo = ({ tenant, sessionId }: HarnessEvent) => this.#current.get(keyOf(tenant, sessionId));
    for (const type of PROGRESS) harness.on(type, (event) => replyTo(event)?.hear(event));
    harness.on('turn.waiting', (event) => replyTo(event)?.pausing && this.#drop(keyOf(event.tenant, event.sessionId)));
    harness.on('turn.ended', (event) => {
      const reply = replyTo(event);
      // No hook runs if the failure was that the session's options can't be resolved.
      if (event.status === 'failed')
        return this.finish({ session: { id: event.sessionId, tenant: event.tenant }, warn: warnProcess }, event);
      return reply?.turnId === event.turnId && this.#see(reply, event);
    });
  }

  /** Whether anything of this session goes to a thread. A foreground child speaks through its parent's call. */
  covers({ session: { id, tenant, rootId, background } }: Where): boolean {
    return !!threadOf(this.#setup, tenant, rootId ?? id) && (!rootId || !!background);
  }

  /** A turn takes its first input. */
  begin(scope: Scope, turn: TurnRecord): void {
    scope.state.set('turn', turn);
    this.#open(scope, turn.id, turn, true);
  }

  /** This process starts or resumes work on a session. */
  attend(scope: Scope): void {
    const { session, state, signal } = scope;
    const key = keyOf(session.tenant, session.id);
    const turn = state.get<TurnRecord>('turn');
    const earlier = this.#current.get(key);
    // Another process may have posted since an unfinished reply was last drawn.
    if (earlier && !earlier.ended) this.#drop(key);
    if (turn && this.#current.get(key)?.turnId !== turn.id) this.#open(scope, turn.id, turn, false);
    signal.addEventListener('abort', () => {
      const reason: unknown = signal.reason;
      if (reason instanceof HarnessError && ['lease_lost', 'store_failed', 'closed'].includes(reason.code))
        this.#drop(key);
    });
  }

  async pause({ session }: Scope, turnId: string): Promise<void> {
    const reply = this.#current.get(keyOf(session.tenant, session.id));
    if (reply?.turnId === turnId) await reply.pause();
  }

  async finish(where: Where, end: TurnEnd): Promise<void> {
    const key = keyOf(where.session.tenant, where.session.id);
    let reply = this.#current.get(key);
    if (reply?.turnId !== end.turnId) {
      if (!this.covers(where)) return;
      reply = this.#open(where, end.turnId, undefined, false);
    }
    // The thread gets only a fixed sentence, so the operator needs the cause.
    if (end.status === 'failed') where.warn(`A turn of session "${where.session.id}" failed: ${end.error?.message}`);
    await this.#see(reply, end);
    if (this.#current.get(key) === reply) this.#current.delete(key);
  }

  close(): void {
    for (const reply of [...this.#current.values(), ...this.#finishing]) reply.abandon();
    this.#current.clear();
  }

  #see(reply: Reply, end: TurnEnd): Promise<void> {
    this.#finishing.add(reply);
    return reply.finish(end).finally(() => this.#finishing.delete(reply));
  }

  #open({ session, warn }: Where, turnId: string, turn: TurnRecord | undefined, blank: boolean): Reply {
    const { id, tenant, rootId } = session;
    const reply = new Reply(this.#setup, this.#pacer, {
      thread: threadOf(this.#setup, tenant, rootId ?? id)!,
      session: this.#setup.harness.tenant(tenant).session(id),
      turnId,
      after: turn?.after,
      since: turn ? turn.startedAt - CLOCK_SKEW_MS : 0,
      blank,
      requestsOnly: !!rootId,
      warn,
    });
    this.#current.set(keyOf(tenant, id), reply);
    return reply;
  }

  #drop(key: string): void {
    this.#current.get(key)?.abandon();
    this.#current.delete(key);
  }
}
