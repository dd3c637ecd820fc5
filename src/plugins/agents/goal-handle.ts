import { setTimeout as sleep } from 'node:timers/promises';
import type { Actor, Session } from 'turnkeep';
import type { Goal, GoalBudget, GoalRequest } from './goal.js';

/** The commands of the `goals` plugin on one session, with their types. */
export interface GoalHandle {
  /** Replaces any goal, and starts its first turn after whatever is queued. */
  set(request: GoalRequest, options?: { actor?: Actor }): Promise<Goal>;
  get(): Promise<Goal | undefined>;
  /** Starts no further turn. The running one goes on. */
  pause(): Promise<Goal>;
  /** Goes on with a goal that isn't met, perhaps with a larger budget. */
  resume(budget?: GoalBudget): Promise<Goal>;
  clear(): Promise<void>;
  /** Resolves when the goal is no longer active, or it or a sub-agent waits for a person. */
  result(): Promise<Goal | undefined>;
}

const POLL_MS = 50;

/** The goal of a session whose harness has the `goals` plugin. */
export function goalOf(session: Session): GoalHandle {
  const get = async () => (await session.view()).plugins.goals as Goal | undefined;
  return {
    set: (request, options) => session.command('goals.set', request, options),
    get,
    pause: () => session.command('goals.pause'),
    resume: (budget) => session.command('goals.resume', budget),
    clear: () => session.command('goals.clear'),
    async result() {
      for (; ; await sleep(POLL_MS)) {
        const { plugins, pending } = await session.view();
        const goal = plugins.goals as Goal | undefined;
        if (goal?.status !== 'active' || pending.length) return goal;
      }
    },
  };
}
