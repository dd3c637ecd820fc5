import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { HarnessError, SessionSnapshot } from 'turnkeep/client';
import { client, read, type Query, type ReadName, type Value } from '../api.js';

const READ_GAP_MS = 300;

export interface Loaded<T> {
  /** The last good one. It stays while a newer one loads, or fails to. */
  value?: T;
  error?: HarnessError;
  retry(): void;
}

/** Reads again whenever the query or `version` changes: one read at a time, and always once after the last change. */
export function useRead<Name extends ReadName>(name: Name, query: Query<Name>, version?: unknown): Loaded<Value<Name>> {
  const [state, setState] = useState<Omit<Loaded<Value<Name>>, 'retry'>>({});
  const reader = useRef({ query, busy: false, stale: false }).current;
  reader.query = query;

  async function refresh() {
    reader.stale = true;
    if (reader.busy) return;
    reader.busy = true;
    while (reader.stale) {
      reader.stale = false;
      await read(name, reader.query).then(
        (value) => setState({ value }),
        (error: HarnessError) => setState(({ value }) => ({ value, error })),
      );
      await new Promise((resolve) => setTimeout(resolve, READ_GAP_MS));
    }
    reader.busy = false;
  }

  useEffect(() => void refresh(), [JSON.stringify(query), version]);
  return { ...state, retry: () => void refresh() };
}

/** A number that grows every `ms`, for what no frame announces. Without `ms`, it stands still. */
export function useTick(ms: number | undefined): number {
  const [tick, setTick] = useState(0);
  useEffect(() => {
    const timer = ms && setInterval(() => setTick((last) => last + 1), ms);
    return () => clearInterval(timer);
  }, [ms]);
  return tick;
}

/** Watches only while the page is in view: a browser has six connections for all its tabs, and a watch holds one. */
export function useSession(id: string): SessionSnapshot {
  const store = useMemo(() => client.session(id).store(), [id]);
  const [, show] = useState(store.getSnapshot());
  const [hidden, setHidden] = useState(document.hidden);
  useLayoutEffect(() => {
    const onChange = () => setHidden(document.hidden);
    document.addEventListener('visibilitychange', onChange);
    return () => document.removeEventListener('visibilitychange', onChange);
  }, []);
  useLayoutEffect(() => (hidden ? undefined : store.subscribe(() => show(store.getSnapshot()))), [store, hidden]);
  return store.getSnapshot();
}

/** Runs what a button starts, and keeps its failure for the page to show. */
export function useAction() {
  const [state, setState] = useState<{ busy?: boolean; error?: Error }>({});
  function run(action: () => Promise<unknown>): void {
    setState({ busy: true });
    action().then(
      () => setState({}),
      (error: Error) => setState({ error }),
    );
  }
  return { ...state, run };
}

/** Shortcuts of one key. They rest while the user types. */
export function useKeys(actions: Record<string, () => void>): void {
  useLayoutEffect(() => {
    function onKey(event: KeyboardEvent) {
      const field = (event.target as Element).closest<HTMLElement>('input, textarea, select');
      if (field && event.key === 'Escape') field.blur();
      if (field || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
      event.preventDefault();
      actions[event.key]!();
    }
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  });
}
