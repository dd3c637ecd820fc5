import { createContextStrategy, type ContextStrategy } from 'turnkeep';

/**
 * Keeps the latest turns and drops the rest, with no model call. It drops in batches, since each edit costs a cache
 * miss: at more than twice `turns`, it goes back to `turns`. The default strategy deals with turns too large for that.
 */
export function slidingWindow({ turns }: { turns: number }): ContextStrategy {
  const fallback = createContextStrategy();
  return {
    budget: (model) => fallback.budget(model),
    edit(view) {
      const starts = view.items.filter(({ kind }) => kind === 'input');
      if (starts.length <= 2 * turns) return fallback.edit(view);
      return {
        type: 'summary',
        before: starts.at(-turns)!.position,
        text: 'Earlier turns were dropped. Search them with recall_history.',
      };
    },
  };
}
