import { HarnessError, hasCode, messageOf } from '../common/harness-error.js';
import { checkedEdit } from '../context/edit.js';
import type { ContextView } from '../context/strategy.js';
import type { ContextEdit } from '../session/entries.js';
import { tokensOf } from '../session/messages.js';
import type { Run } from './run.js';
import { sideModel } from './side-model.js';
import { refreshToolbox } from './toolbox.js';

const MAX_EDITS = 3;
/** The breaker trips after this many summaries in a row that each lasted one step. */
const MAX_REFILLS = 4;
/** A count further than this factor from the estimate is taken to be wrong. */
const PLAUSIBLE = 4;

const memory = new WeakMap<Run, { summarisedAt?: number; refills: number; failed?: boolean }>();

/** The local estimate of the next request. */
export const rawTokens = ({ toolbox, log }: Run): number =>
  toolbox.instructionTokens + toolbox.toolTokens + log.state.history.tokens;

/** Applies the strategy's edits until it has no more. Throws `context_overflow` if the request still can't fit. */
export async function fitContext(run: Run, reason: ContextView['reason'], refusal?: string): Promise<void> {
  let view = viewOf(run, reason);
  if (view.fixedTokens >= view.budget.request) throw overflow(run, view, refusal);
  for (let edits = 0; edits < MAX_EDITS; edits++) {
    // After one failed summary, another is tried only when the turn can't go on without it.
    if (view.reason === 'budget' && memory.get(run)?.failed && view.tokens <= view.budget.request) return;
    let edit: ContextEdit | undefined;
    try {
      edit = await run.host.settings.strategy.edit(view);
    } catch (error) {
      if (
        view.reason !== 'budget' ||
        view.tokens > view.budget.request ||
        !hasCode(error, 'model_failed', 'context_overflow')
      )
        throw error;
      memory.set(run, { refills: 0, failed: true });
      return run.emit('warning', { message: `Compaction is put off: ${messageOf(error)}` });
    }
    if (!edit && view.reason === 'overflow') throw overflow(run, view, refusal);
    if (!edit) break;
    if (edit.type === 'summary' && reason !== 'manual') checkRefills(run, view);
    await run.commit([{ type: 'context.edited', edit: checkedEdit(edit) }]);
    await refreshToolbox(run);
    view = viewOf(run, 'budget');
  }
  if (reason !== 'manual' && view.tokens > view.budget.request) throw overflow(run, view, refusal);
}

function viewOf(run: Run, reason: ContextView['reason']): ContextView {
  const { toolbox, budget, target } = run;
  const { history, measured, turn } = run.log.state;
  const estimate = rawTokens(run);
  const ratio = measured?.model === target.name ? measured.tokens / measured.estimate : NaN;
  // In a short request, the provider's own framing would pass for a ratio.
  const trusted = ratio > 1 / PLAUSIBLE && ratio < PLAUSIBLE && measured!.estimate > 500;
  const scale = trusted ? ratio : 1;
  const growth = trusted ? estimate - measured!.estimate : -1;
  return {
    items: history.items,
    tokens: Math.ceil(growth >= 0 ? measured!.tokens + growth * Math.max(1, scale) : estimate * scale),
    fixedTokens: Math.ceil((toolbox.instructionTokens + toolbox.toolTokens) * Math.min(1, scale)),
    scale,
    budget,
    reason,
    turnId: turn?.id,
    idleMs: measured ? Date.now() - measured.at : 0,
    keepResults: toolbox.keepResults,
    useModel: (model) => sideModel(run, model),
    async beginSummary() {
      await run.commit([{ type: 'compaction.started' }]);
      const asked: (string | undefined)[] = [];
      for (const hook of run.hooks.beforeCompaction) asked.push((await hook({ reason }))?.instructions);
      return asked.filter((text) => text !== undefined);
    },
  };
}

function checkRefills(run: Run, { items, budget }: ContextView): void {
  const steps = run.log.state.turn?.steps ?? 0;
  const { summarisedAt = -Infinity, refills: before = 0 } = memory.get(run) ?? {};
  const refills = steps - summarisedAt <= 1 ? before + 1 : 0;
  memory.set(run, { summarisedAt: steps, refills });
  if (refills < MAX_REFILLS) return;
  const byTool = new Map<string, number>();
  for (const { message } of items) {
    for (const part of message.content)
      if ('toolName' in part) byTool.set(part.toolName, (byTool.get(part.toolName) ?? 0) + tokensOf([part]));
  }
  const [tool] = [...byTool].sort((a, b) => b[1] - a[1])[0] ?? [];
  const cause = tool
    ? `Most of it comes from the tool ${tool}: make its calls and results smaller`
    : 'Shorten the input and the instructions';
  throw new HarnessError(
    'context_overflow',
    `The context refills right after each summary, in a window of ${budget.window} tokens. ${cause}, or use a larger model.`,
  );
}

function overflow(
  { toolbox, target }: Run,
  { items, turnId, budget, tokens }: ContextView,
  refusal?: string,
): HarnessError {
  const input = items.reduce((sum, item) => sum + (item.turnId === turnId ? item.tokens : 0), 0);
  const parts = `instructions ${toolbox.instructionTokens}, tools ${toolbox.toolTokens}, this turn's input ${input}`;
  return new HarnessError(
    'context_overflow',
    `The request has about ${tokens} tokens (${parts}) and can't be compacted further, but ${target.name} has room for ${budget.request}. ` +
      `Shorten the largest part, or use a model with a larger window.${refusal ? ` The provider said: ${refusal}` : ''}`,
  );
}
