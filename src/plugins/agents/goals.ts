import { hash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import {
  checkOptions,
  definePlugin,
  defineTool,
  HarnessError,
  messageOf,
  roleShape,
  shapes,
  type Json,
  type Outcome,
  type Plugin,
  type Scope,
  type Tools,
  type Usage,
} from 'turnkeep';
import { z } from 'zod';
import type { Goal, GoalBudget, GoalRequest } from './goal.js';
import { VERIFIER_ROLE, verifierRole, verify, type Verifier } from './verifiers.js';

export interface GoalsOptions<Context = unknown> {
  /** Default: a read-only sub-agent on the session's model. */
  verify?: Verifier<Context>;
  /** Default: ten minutes. */
  verifyTimeoutMs?: number;
  /** For goals that bring none. */
  budget?: GoalBudget;
}

const DEFAULT_TURNS = 20;
const KEY = 'goal';

const budgetShape = shapes.object({ turns: shapes.count, tokens: shapes.count, costUsd: shapes.amount });
const requestShape = shapes.object({ objective: shapes.string, id: shapes.string, budget: budgetShape }, 'objective');
const commandShape = shapes.object(
  { command: shapes.string, root: shapes.orImplementation('realPath', shapes.string), env: shapes.map(shapes.string) },
  'command',
  'root',
);

const reportBlocked = defineTool({
  description:
    "Only while you work toward a goal: says that it can't be reached without a person's help, and ends the goal. Don't use it because the work is hard or long.",
  inputSchema: z.object({ reason: z.string().min(1).max(2000).describe('What is in the way, and what would help.') }),
  effect: 'idempotent',
  internal: true,
  execute({ reason }, { state }) {
    if (state.get<Goal>(KEY)?.status !== 'active') throw new Error('there is no active goal. Just tell the user.');
    state.update<Goal>(KEY, (goal) => ({ ...goal!, status: 'blocked', reason }));
    return 'The goal is marked as blocked. Tell the user why, and end your turn.';
  },
});

/** Lets a session have a goal, which starts turns until it is met, paused, blocked or out of budget. See {@link goalOf}. */
export function goals<Context = unknown>(options: GoalsOptions<Context> = {}): Plugin<Context> {
  const { verify: verifier = {}, verifyTimeoutMs = 600_000 } = options as GoalsOptions;
  const verifierShape = shapes.orFunction(
    Object.hasOwn(Object(verifier) as object, 'command')
      ? commandShape
      : shapes.object({ model: roleShape.properties!.model! }),
  );
  checkOptions(
    options,
    shapes.object({ verify: verifierShape, verifyTimeoutMs: shapes.delay, budget: budgetShape }),
    'goals',
  );

  /** What the end of a turn means for an active goal. */
  async function judge(goal: Goal, outcome: Outcome, scope: Scope): Promise<Partial<Goal>> {
    const { queue } = await scope.self.view();
    const spent = plus(goal.spent, outcome.usage, Number(outcome.turnId.startsWith(commandPrefix(goal))));
    if (outcome.status === 'failed') return { spent, status: 'blocked', reason: outcome.error.message };
    // Input that waits goes first, and the end of its turn comes back here.
    if (queue.length) return { spent };
    if (outcome.status === 'cancelled') return { spent, status: 'paused', reason: 'Its turn was cancelled.' };
    const signal = AbortSignal.any([scope.signal, AbortSignal.timeout(verifyTimeoutMs)]);
    const timedOut = once(signal, 'abort').then(() =>
      Promise.reject(new Error(`it gave no verdict in ${verifyTimeoutMs} ms`)),
    );
    try {
      const check = {
        id: hash('sha256', outcome.turnId).slice(0, 12),
        objective: goal.objective,
        text: outcome.text,
        signal,
      };
      const { met, feedback: reason, usage } = await Promise.race([verify(verifier, check, scope), timedOut]);
      const total = plus(spent, usage, 0);
      return { spent: total, reason, status: met ? 'met' : isSpent(goal.budget, total) ? 'out_of_budget' : 'active' };
    } catch (error) {
      scope.signal.throwIfAborted();
      return { spent, status: 'unverified', reason: `The verifier broke: ${messageOf(error)}` };
    }
  }

  const plugin = definePlugin({
    name: 'goals',
    roles: { [VERIFIER_ROLE]: verifierRole('model' in verifier ? verifier.model : undefined) },
    tools: ({ session }): Tools => (session.parentId ? {} : { report_blocked: reportBlocked }),
    view: (state) => state.get<Json>(KEY),
    commands: {
      async set(request: GoalRequest, scope) {
        checkOptions(request, requestShape, 'The goal');
        const { id = randomUUID(), objective } = request;
        if (!objective.trim()) throw new HarnessError('invalid_input', 'The objective is empty.');
        const earlier = scope.state.get<Goal>(KEY);
        if (earlier?.id === id && earlier.objective !== objective)
          throw new HarnessError('command_conflict', `The goal id "${id}" was used before, for another objective.`);
        const budget = { turns: DEFAULT_TURNS, ...options.budget, ...request.budget };
        const fresh: Goal = {
          id,
          objective,
          status: 'active',
          actor: scope.actor,
          budget,
          spent: { turns: 0, tokens: 0, costUsd: 0 },
          round: 0,
        };
        if (earlier?.id !== id) scope.state.set(KEY, fresh);
        return proceed(scope);
      },
      pause: (_, scope) => change(scope, (goal) => (goal.status === 'active' ? { status: 'paused' } : {})),
      async resume(budget: GoalBudget | undefined, scope) {
        checkOptions(budget ?? {}, budgetShape, 'The budget');
        await change(scope, (goal) => {
          if (goal.status === 'met' || goal.status === 'active') return {};
          const larger = { ...goal.budget, ...budget };
          return {
            budget: larger,
            status: isSpent(larger, goal.spent) ? 'out_of_budget' : 'active',
            round: goal.round + 1,
          };
        });
        return proceed(scope);
      },
      clear: (_, { state }) => state.delete(KEY),
    },
    hooks: {
      beforeStep({ state, summaries, turnId }) {
        const goal = state.get<Goal>(KEY);
        if (goal?.status !== 'active' || summaries <= (state.get<number>('summaries') ?? 0)) return undefined;
        state.set('summaries', summaries);
        return turnId.startsWith(commandPrefix(goal))
          ? undefined
          : { note: `The goal of this session still stands:\n${goal.objective}` };
      },
      async afterTurn(scope) {
        const { state, outcome } = scope;
        const goal = state.get<Goal>(KEY);
        if (goal?.status !== 'active') return;
        if (goal.lastTurn !== outcome.turnId) {
          const news = await judge(goal, outcome, scope);
          // The host may have paused or replaced the goal while the verifier worked.
          await scope.self.view();
          if (state.get<Goal>(KEY)?.id !== goal.id) return;
          await change(scope, (now) => ({
            ...news,
            status: now.status === 'active' || news.status === 'met' ? (news.status ?? now.status) : now.status,
            round: now.round + 1,
            lastTurn: outcome.turnId,
          }));
        }
        await proceed(scope);
      },
    },
  });
  return plugin as Plugin<Context>;
}

const commandPrefix = (goal: Goal) => `goal ${hash('sha256', goal.id).slice(0, 12)} `;

const plus = (spent: Goal['spent'], usage: Usage | undefined, turns: number): Goal['spent'] => ({
  turns: spent.turns + turns,
  tokens: spent.tokens + (usage ? usage.inputTokens + usage.outputTokens : 0),
  costUsd: spent.costUsd + (usage?.costUsd ?? 0),
});

const isSpent = (budget: GoalBudget, spent: Goal['spent']) =>
  (['turns', 'tokens', 'costUsd'] as const).some((name) => spent[name] >= (budget[name] ?? Infinity));

async function change({ state }: Scope, news: (goal: Goal) => Partial<Goal>): Promise<Goal> {
  if (!state.get(KEY)) throw new HarnessError('not_found', 'This session has no goal.');
  state.update<Goal | null>(KEY, (goal) => (goal ? { ...goal, ...news(goal) } : null));
  await state.save();
  return state.get<Goal>(KEY)!;
}

/** Starts the goal's next turn, if it is active. The round names the command, so that a repeat starts nothing. */
async function proceed({ state, self }: Scope): Promise<Goal> {
  await state.save({ sync: true });
  const goal = state.get<Goal>(KEY)!;
  if (goal?.status !== 'active') return goal;
  const { objective, reason, round, actor, budget, spent } = goal;
  const text = round
    ? `The goal is not met yet.\n<goal>\n${objective}\n</goal>\n${reason ? `<last-check>\n${reason}\n</last-check>\n` : ''}Go on toward it.`
    : objective;
  // One turn can't spend more than the goal has left.
  const left = (name: 'tokens' | 'costUsd') =>
    budget[name] === undefined ? {} : { [name]: Math.max(name === 'tokens' ? 1 : 0, budget[name] - spent[name]) };
  const limits = { ...left('tokens'), ...left('costUsd') };
  await self
    .submit(text, { id: commandPrefix(goal) + round, actor, limits, whenBusy: round ? 'reject' : 'queue' })
    .catch((error: unknown) => {
      if (!(error instanceof HarnessError && error.code === 'session_busy')) throw error;
    });
  return goal;
}
