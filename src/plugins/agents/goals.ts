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
import { awaitedIn } from './subagents.js';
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
const USED = 'used ';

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
    const view = await scope.self.view();
    if (outcome.status === 'failed') return { status: 'blocked', reason: outcome.error.message };
    // Input that waits goes first, and the end of its turn comes back here. So does a sub-agent's report.
    if (view.queue.length) return {};
    if (outcome.status === 'cancelled') return { status: 'paused', reason: 'Its turn was cancelled.' };
    if (awaitedIn(view).length) return {};
    const signal = AbortSignal.any([scope.signal, AbortSignal.timeout(verifyTimeoutMs)]);
    const timedOut = once(signal, 'abort').then(() =>
      Promise.reject(new Error(`it gave no verdict in ${verifyTimeoutMs} ms`)),
    );
    try {
      const check = {
        id: shortHash(outcome.turnId),
        objective: goal.objective,
        text: outcome.text,
        signal,
      };
      const { met, feedback: reason } = await Promise.race([verify(verifier, check, scope), timedOut]);
      return { reason, status: met ? 'met' : 'active' };
    } catch (error) {
      scope.signal.throwIfAborted();
      return { status: 'unverified', reason: `The verifier broke: ${messageOf(error)}` };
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
        // A repeat makes up only for a lost first turn. The later ones follow from the turn before.
        if (earlier?.id === id) return earlier.round ? earlier : proceed(scope);
        if (scope.state.get(USED + shortHash(id)))
          throw new HarnessError(
            'command_conflict',
            `The goal id "${id}" belongs to a goal that was cleared or replaced.`,
          );
        if (request.id !== undefined) scope.state.set(USED + shortHash(id), true);
        const budget = { turns: DEFAULT_TURNS, ...options.budget, ...request.budget };
        const fresh: Goal = {
          id,
          objective,
          status: 'active',
          actor: scope.actor,
          budget,
          spent: { turns: 0, tokens: 0, costUsd: 0 },
          counted: totals((await scope.self.view()).usage),
          round: 0,
        };
        scope.state.set(KEY, fresh);
        return proceed(scope);
      },
      pause: (_, scope) => change(scope, (goal) => (goal.status === 'active' ? { status: 'paused' } : {})),
      async resume(budget: GoalBudget | undefined, scope) {
        checkOptions(budget ?? {}, budgetShape, 'The budget');
        const { status, usage } = await scope.self.view();
        const resumeId = randomUUID();
        await change(scope, (goal) => {
          if (goal.status === 'met') return {};
          const larger = { ...goal.budget, ...budget };
          if (goal.status === 'active') return { budget: larger };
          return {
            budget: larger,
            status: isSpent(larger, goal.spent) ? 'out_of_budget' : 'active',
            // What the session did while the goal rested isn't the goal's.
            counted: status === 'idle' ? totals(usage) : goal.counted,
            round: goal.round + 1,
            resumeId,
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
        if (!goal) return;
        const isOwn = outcome.turnId.startsWith(commandPrefix(goal));
        if (goal.status !== 'active' && !isOwn) return;
        if (goal.lastTurn !== outcome.turnId) {
          const news = goal.status === 'active' ? await judge(goal, outcome, scope) : {};
          // The host may have paused or replaced the goal while the verifier worked.
          const counted = totals((await scope.self.view()).usage);
          if (state.get<Goal>(KEY)?.id !== goal.id) return;
          await change(scope, (now) => {
            const spent = spentBy(now, counted, Number(isOwn));
            const judged = news.status === 'active' && isSpent(now.budget, spent) ? 'out_of_budget' : news.status;
            const status = now.status === 'active' || judged === 'met' ? (judged ?? now.status) : now.status;
            return { ...news, status, spent, counted, round: now.round + 1, lastTurn: outcome.turnId };
          });
        }
        await proceed(scope);
      },
    },
  });
  return plugin as Plugin<Context>;
}

const shortHash = (text: string) => hash('sha256', text).slice(0, 12);

const commandPrefix = (goal: Goal) => `goal ${shortHash(goal.id)} `;

const totals = ({ inputTokens, outputTokens, costUsd = 0 }: Usage) => ({ tokens: inputTokens + outputTokens, costUsd });

/** It goes by the session's usage, which holds that of the verifier and of sub-agents that work between turns. */
const spentBy = ({ spent, counted }: Goal, now: Goal['counted'], turns: number): Goal['spent'] => ({
  turns: spent.turns + turns,
  tokens: spent.tokens + Math.max(0, now.tokens - counted.tokens),
  costUsd: spent.costUsd + Math.max(0, now.costUsd - counted.costUsd),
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
async function proceed(scope: Scope): Promise<Goal> {
  const { state, self } = scope;
  await state.save({ sync: true });
  const goal = state.get<Goal>(KEY)!;
  if (goal?.status !== 'active') return goal;
  const { objective, reason, round, actor, budget, spent } = goal;
  if (round && awaitedIn(await self.view()).length) return goal;
  const id = `${commandPrefix(goal)}${round} ${shortHash(`${goal.lastTurn} ${goal.resumeId}`)}`;
  const text = round
    ? `The goal is not met yet.\n<goal>\n${objective}\n</goal>\n${reason ? `<last-check>\n${reason}\n</last-check>\n` : ''}Go on toward it.`
    : objective;
  // One turn can't spend more than the goal has left.
  const left = (name: 'tokens' | 'costUsd') =>
    budget[name] === undefined ? {} : { [name]: Math.max(name === 'tokens' ? 1 : 0, budget[name] - spent[name]) };
  const limits = { ...left('tokens'), ...left('costUsd') };
  await self.submit(text, { id, actor, limits, whenBusy: round ? 'reject' : 'queue' }).catch(async (error: unknown) => {
    const code = error instanceof HarnessError ? error.code : undefined;
    if (code === 'session_busy') return;
    // No turn will end and come back here, so the goal must not stay active.
    if (code === 'invalid_options' || code === 'queue_full')
      await change(scope, () => ({ status: 'blocked', reason: messageOf(error) }));
    throw error;
  });
  return goal;
}
