import { toJson, type Json } from '../common/json.js';
import { textOf } from '../session/messages.js';
import { isWaiting, needsAnswer, allPending, type SessionState } from '../session/state.js';
import type { SessionView } from '../session/types.js';
import type { Plugin } from './plugin.js';

/** Derives a session's view from its state. */
export function viewOf(id: string, state: SessionState, plugins: Plugin[]): SessionView {
  const { turn, inbox, revision, usage } = state;
  const parts: Record<string, Json | undefined> = {};
  for (const { name, view } of plugins) {
    const values = state.plugins.get(name);
    parts[name] = view?.({
      get: <T>(key: string) => values?.get(key) as T | undefined,
      keys: () => [...(values?.keys() ?? [])],
    });
  }
  return toJson({
    id,
    status: needsAnswer(state) ? 'waiting' : turn || inbox.length ? 'running' : 'idle',
    owner: state.owner,
    phase: phaseOf(state),
    revision,
    turnId: turn?.id,
    pending: allPending(state),
    queue: inbox
      .filter(({ cancelled }) => !cancelled)
      .map(({ id, content, actor }) => ({ id, text: textOf(content), actor })),
    usage,
    mode: state.mode,
    tokens: layersOf(state),
    plugins: parts,
  });
}

function phaseOf({ turn, compacting }: SessionState): SessionView['phase'] {
  if (compacting) return 'compacting';
  if (!turn) return 'idle';
  if (!turn.calls.length) return 'model';
  return turn.calls.some(isWaiting) && !turn.calls.some(({ started, result }) => started && !result)
    ? 'waiting'
    : 'tools';
}

function layersOf({ agent, history, turn, measured }: SessionState): SessionView['tokens'] {
  const layers = {
    system: agent?.system ?? 0,
    tools: agent?.tools ?? 0,
    task: 0,
    working: 0,
    archive: 0,
    window: measured?.window,
  };
  for (const { kind, turnId, tokens } of history.items)
    layers[kind === 'summary' ? 'archive' : turn && turnId === turn.id ? 'task' : 'working'] += tokens;
  return layers;
}
