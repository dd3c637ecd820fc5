import type { Fact } from '../session/entries.js';
import type { Decide } from '../session/log.js';
import { hasWork, type Epoch, type SessionState } from '../session/state.js';
import { runAfterTurn, type DueHooks } from '../turn/after-turn.js';
import type { TurnHost } from '../turn/host.js';
import { runTurn } from '../turn/loop.js';
import { Run } from '../turn/run.js';
import type { Slot } from './slot.js';

interface Work {
  /** What the lease was taken for, if not for a turn. */
  task?: (run: Run) => Promise<void>;
  runsTurns: boolean;
  commandChild(id: string, decide: Decide): Promise<void>;
}

/** Runs a session's turns, and what follows each, until nothing is left. Then it gives up the lease. */
export async function workUnderLease(
  host: TurnHost & { slot: Slot },
  epoch: Epoch,
  { task, runsTurns, commandChild }: Work,
): Promise<void> {
  const { log } = host;
  await task?.(new Run(host, epoch, undefined));
  if (!runsTurns)
    return log.commit(epoch, (state) => [{ type: 'lease.released', status: hasWork(state) ? 'active' : 'idle' }]);
  // After a take-over, nothing is known of the last turn's hooks.
  let dueHooks: DueHooks | undefined = {};
  while (log.state.lease?.epoch === epoch) {
    const { last } = log.state;
    if (last?.settled === false) {
      await Promise.all([...last.children].map((id) => commandChild(id, cancelAll)));
      if (dueHooks) await runAfterTurn(host, epoch, dueHooks);
    }
    if (hasWork(log.state)) {
      const run = () => runTurn(host, epoch);
      const endsAtOnce = (log.state.turn ?? log.state.inbox[0])?.cancelled || host.closing.draining.aborted;
      dueHooks = await (endsAtOnce ? run() : host.slot.hold(run));
    } else {
      await log.commit(epoch, (state) =>
        hasWork(state) ? [] : [{ type: 'lease.released', status: state.turn ? 'waiting' : 'idle' }],
      );
      dueHooks = undefined;
    }
  }
}

const cancelAll = ({ turn, inbox }: SessionState): Fact[] =>
  [turn, ...inbox].flatMap((open): Fact[] =>
    open && !open.cancelled ? [{ type: 'cancel.requested', turnId: open.id }] : [],
  );
