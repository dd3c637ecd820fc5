import { HarnessError } from '../common/harness-error.js';
import { MAX_DELAY_MS } from '../common/shape.js';
import type { PermissionPolicy } from '../permissions/policy.js';
import type { Ending, Fact } from '../session/entries.js';
import type { SessionState, TurnState, Epoch } from '../session/state.js';
import type { PendingRequest } from '../session/types.js';
import type { CallHost } from '../tools/call-host.js';
import { Scheduler } from '../tools/scheduler.js';
import type { ReadyTool } from '../tools/toolset.js';
import type { TurnHost } from './host.js';
import { forcedEnding } from './next-action.js';
import { Run } from './run.js';
import { awaitAnswers } from './waiting.js';

/** The reason of a halt that ends the turn. Tools see it as their signal's reason. */
export class TurnStopped extends Error {
  override readonly name = 'AbortError';
  readonly ending: Ending;

  constructor(ending: Ending) {
    super(`The turn has ended as "${ending.status}".`);
    this.ending = ending;
  }
}

const MIN_RESULT_TOKENS = 60;

/** A turn while this process works on it. It holds only what a crash may lose. */
export class TurnRun extends Run implements CallHost {
  readonly turn: TurnState;
  readonly unentered = new Set<string>();
  readonly reading = new Set<string>();
  /** The requests that held the calls up when they last ran. */
  blockedOn: string[] = [];
  /** While a reply streams: the fact that keeps what has come so far. */
  partialReply: (() => Fact) | undefined;
  /** Whether the commit that pauses the turn is under way. */
  pausing = false;
  #scheduler: Scheduler | undefined;
  #waits = 0;
  #deadline: NodeJS.Timeout | undefined;

  constructor(host: TurnHost, epoch: Epoch, turn: TurnState) {
    super(host, epoch, turn.input.actor);
    this.turn = turn;
  }

  get tools(): ReadonlyMap<string, ReadyTool> {
    return this.toolbox.tools;
  }

  get family(): SessionState[] {
    const root = this.host.root?.state;
    return root ? [this.log.state, root] : [this.log.state];
  }

  get policy(): PermissionPolicy {
    return this.agent!.policy;
  }

  get requestTtlMs(): number | undefined {
    return this.host.settings.requestTtlMs;
  }

  resultTokens(calls: number): number {
    return (
      this.turn.input.resultTokens ??
      Math.max(MIN_RESULT_TOKENS, Math.min(this.budget.result, Math.floor(this.budget.step / calls)))
    );
  }

  /** A scheduler for the next reply's calls. It replaces the last one, and stops with the run. */
  schedule(): Scheduler {
    this.#scheduler?.stop();
    return (this.#scheduler = new Scheduler(this));
  }

  get attended(): boolean {
    return !!this.host.settings.onApproval;
  }

  async answered(requests: PendingRequest[], pointless = () => false): Promise<void> {
    if (!this.#waits++) this.stopClock();
    await awaitAnswers(this, requests, pointless);
    if (!--this.#waits && !this.signal.aborted && this.log.state.turn === this.turn) this.startClock();
  }

  startClock(): void {
    const left = (this.turn.limits.timeMs ?? Infinity) - this.turn.elapsedMs;
    if (left < MAX_DELAY_MS)
      this.#deadline = setTimeout(
        () => this.halt(new TurnStopped({ status: 'limit', limit: 'time' })),
        Math.max(0, left),
      );
  }

  stopClock(): void {
    clearTimeout(this.#deadline);
  }

  override halt(reason: unknown): void {
    super.halt(reason);
    this.#scheduler?.stop();
  }

  protected override checkHalt(): void {
    // Its own pause gives up the lease, which is no loss.
    if (this.pausing && this.turn.paused) return;
    super.checkHalt();
    if (this.log.state.turn !== this.turn)
      this.halt(new HarnessError('lease_lost', 'The store has lost entries of this turn.'));
    const ending = forcedEnding(this.turn);
    if (ending) this.halt(new TurnStopped(ending));
  }
}
