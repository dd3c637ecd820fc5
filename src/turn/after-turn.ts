import { hasCode, messageOf } from '../common/harness-error.js';
import { toJson } from '../common/json.js';
import { MAX_DELAY_MS } from '../common/shape.js';
import type { Epoch } from '../session/state.js';
import type { Agent, TurnHost } from './host.js';
import { DEFAULT_LIMITS, MAX_CRASHES } from './next-action.js';
import { Run } from './run.js';

/** Says that `afterTurn` hooks may have to run. It has the turn's agent, if this process has resolved that. */
export interface DueHooks {
  agent?: Agent;
}

/** Hooks that follow a turn get to finish while the harness drains, and give way to a cancel of the next turn. */
class AfterTurnRun extends Run {
  protected override get finishing(): boolean {
    return true;
  }

  protected override checkHalt(): void {
    super.checkHalt();
    if (this.log.state.inbox[0]?.cancelled) this.halt(new Error('The next turn was cancelled.'));
  }
}

/** Runs the `afterTurn` hooks of the last turn, within the time limit of a turn. Their failures are warnings. */
export async function runAfterTurn(host: TurnHost, epoch: Epoch, { agent }: DueHooks): Promise<void> {
  const { outcome, input, crashes } = host.log.state.last!;
  const warn = (message: string) => host.emit('warning', { message });
  if (crashes >= MAX_CRASHES)
    return warn(`The afterTurn hooks are skipped: the process died ${crashes} times while they ran.`);
  const run = Object.assign(new AfterTurnRun(host, epoch, input.actor), { agent });
  const timeMs = Math.min(host.settings.limits.timeMs ?? DEFAULT_LIMITS.timeMs!, MAX_DELAY_MS);
  const deadline = setTimeout(() => {
    warn(`The afterTurn hooks were stopped after ${timeMs} ms.`);
    run.halt(new Error('The time limit has passed.'));
  }, timeMs);
  try {
    await run.perform(async () => {
      for (const hook of run.hooks.afterTurn)
        await hook({ outcome: toJson(outcome) }).catch(
          (error: unknown) => run.signal.aborted || warn(messageOf(error)),
        );
      await run.commit([]);
    });
  } catch (error) {
    // Options that can't be resolved have failed the turn already, or will fail the next.
    if (hasCode(error, 'lease_lost', 'store_failed', 'closed')) throw error;
  } finally {
    clearTimeout(deadline);
  }
}
