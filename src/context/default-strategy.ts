import type { LanguageModel } from 'ai';
import { checkOptions, shapes, type Shape } from '../common/shape.js';
import { modelShape } from '../model/target.js';
import type { ContextEdit } from '../session/entries.js';
import { pruned } from '../session/history.js';
import type { ContextStrategy, ContextView } from './strategy.js';
import { summarise } from './summary.js';

export interface ContextOptions {
  /** In tokens. Default: what is known of the model, else 128,000. An overflow error corrects it. */
  window?: number;
  /** The share of the window at which compaction starts. Default: 0.8. */
  compactAt?: number;
  /** Default: the session's model. */
  summaryModel?: LanguageModel;
  /** The most for one tool result. Default: a tenth of the window, and 16,000 at most. */
  resultTokens?: number;
  /** How many recent steps keep their results. Default: 5. */
  keepSteps?: number;
  /** After this long without a request, the provider's cache counts as cold. Default: five minutes. */
  cacheTtlMs?: number;
}

export const contextShape: Shape = shapes.object({
  window: { ...shapes.count, minimum: 1000, title: 'a number of tokens, 1000 or more' },
  compactAt: { type: 'number', minimum: 0.1, maximum: 1, title: 'a share of the window, from 0.1 to 1' },
  summaryModel: modelShape,
  resultTokens: shapes.count,
  keepSteps: shapes.count,
  cacheTtlMs: shapes.amount,
});

const DEFAULT_WINDOW = 128_000;
/** Pruning is worth its cache miss if it brings the request down to this share of the threshold. */
const PRUNE_TO = 0.65;
/** The share of the threshold that recent steps may keep after a summary. */
const RECENT_SHARE = 0.25;

/** The default strategy: it prunes old tool results in rare batches, and summarises when that isn't enough. */
export function createContextStrategy(options: ContextOptions = {}): ContextStrategy {
  checkOptions(options, contextShape, 'contextStrategy');
  const { compactAt = 0.8, keepSteps = 5, cacheTtlMs = 300_000 } = options;
  return {
    budget(model) {
      const window = Math.min(options.window ?? model.window ?? DEFAULT_WINDOW, model.statedWindow ?? Infinity);
      const reserve = Math.min(model.maxOutput ?? Math.min(window / 8, 32_000), window / 2);
      const result = options.resultTokens ?? Math.min(window / 10, 16_000);
      return {
        window,
        request: Math.floor(window - reserve),
        result: Math.floor(result),
        step: Math.floor(Math.max(result, window / 5)),
      };
    },

    edit(view) {
      const { tokens, budget, reason } = view;
      // A large fixed prompt raises the threshold, since compaction can't shrink that part.
      const threshold = Math.min(
        budget.request,
        Math.max(budget.window * compactAt, (view.fixedTokens + budget.request) / 2),
      );
      const pressed = reason !== 'budget' || tokens > threshold;
      if (!pressed && (view.idleMs < cacheTtlMs || tokens < threshold / 2)) return undefined;

      const { edit, saving } = planPruning(view, keepSteps);
      if (!pressed) return saving > tokens / 5 ? edit : undefined;
      const room = Math.max(0, Math.min(threshold, tokens) - view.fixedTokens);
      if (reason !== 'manual' && saving > 0 && tokens - saving - view.fixedTokens <= room * PRUNE_TO) return edit;
      const recent = reason === 'manual' ? 0 : (room * RECENT_SHARE) / view.scale;
      return summarise(view, cutFor(view, keepSteps, recent), options.summaryModel, room);
    },
  };
}

function planPruning(
  { items, keepResults, scale }: ContextView,
  keepSteps: number,
): { edit: ContextEdit; saving: number } {
  const old = items.filter(({ kind }) => kind === 'results').slice(0, -keepSteps);
  const saving = old.reduce((sum, item) => sum + item.tokens - pruned(item, keepResults).tokens, 0);
  return {
    edit: { type: 'prune', before: (old.at(-1)?.position ?? -1) + 1, keep: keepResults },
    saving: saving * scale,
  };
}

/** The index from which items stay: whole steps, as many as fit. */
function cutFor({ items, turnId }: ContextView, keepSteps: number, maxTokens: number): number {
  let [cut, steps, tokens] = [items.length, 0, 0];
  for (let index = items.length - 1; index >= 0; index--) {
    const { kind, tokens: size, turnId: takenBy } = items[index]!;
    tokens += size;
    if (kind === 'summary' || (kind === 'reply' && ++steps > keepSteps)) break;
    // The running turn's input survives anyway. Until a step answers it, it stays last, whatever its size.
    const unanswered = !steps && turnId !== undefined && takenBy === turnId;
    if (tokens > maxTokens && !unanswered) break;
    if (kind !== 'results') cut = index;
  }
  return cut;
}
