import type { Entry } from './entries.js';
import { fold } from './fold.js';
import { emptyState, type SessionState } from './state.js';
import type { PermissionMode } from './types.js';

const STRICTEST_FIRST: PermissionMode[] = ['plan', 'ask', 'edit', 'trust'];

const stricter = (...modes: (PermissionMode | undefined)[]) => STRICTEST_FIRST.find((mode) => modes.includes(mode));

/**
 * Folds a whole log. A rewind goes back to a copy of the state as it was, and keeps what no rewind can undo: the
 * lease, the queue, what was spent, child sessions, the calls that may have taken effect, and the host's contexts.
 */
export function replay(entries: readonly Entry[], skip?: (entry: Entry) => boolean): SessionState {
  const earlier = new Map<number, SessionState | undefined>();
  for (const entry of entries) if (entry.type === 'session.rewound') earlier.set(entry.to, undefined);
  let state = emptyState();
  for (const entry of entries) {
    if (entry.type === 'session.rewound') {
      const { lease, inbox, usage, children, relayed, unknown, windows, last, context, contexts } = state;
      const kept = { lease, inbox, usage, children, relayed, unknown, windows, last, context, contexts };
      const then = structuredClone(earlier.get(entry.to)!);
      state = { ...then, ...kept, mode: stricter(then.mode, state.mode) };
    }
    if (!skip?.(entry)) fold(state, entry);
    if (earlier.has(entry.seq)) earlier.set(entry.seq, structuredClone(state));
  }
  return state;
}

/** The entries that no rewind has taken back. */
export function standing(entries: readonly Entry[]): Entry[] {
  const kept: Entry[] = [];
  for (const entry of entries) {
    if (entry.type === 'session.rewound') while (kept.at(-1)!.seq > entry.to) kept.pop();
    kept.push(entry);
  }
  return kept;
}
