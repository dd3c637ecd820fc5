import type { SessionQuery, SessionRecord, SessionStore } from 'turnkeep';
import { UsageError } from './arguments.js';

export type Filter = Pick<SessionQuery, 'harness' | 'tenant' | 'child'>;

/** Newest first. */
export async function* recordsOf(store: SessionStore, filter: Filter): AsyncGenerator<SessionRecord> {
  let cursor: string | undefined;
  do {
    const page = await store.list({ ...filter, limit: 500, cursor });
    yield* page.records;
    ({ cursor } = page);
  } while (cursor);
}

/**
 * The session with this id, or else the only one whose id starts so, where children count only if nothing else does.
 * Without `id`, the one that changed last, of those that `mayBeLatest`.
 */
export async function findSession(
  store: SessionStore,
  filter: Filter,
  id: string | undefined,
  mayBeLatest: (record: SessionRecord) => boolean = () => true,
): Promise<SessionRecord> {
  const found: SessionRecord[] = [];
  for await (const record of recordsOf(store, id ? filter : { ...filter, child: false })) {
    if (id ? record.id.startsWith(id) : mayBeLatest(record)) found.push(record);
  }
  if (!found.length)
    throw new UsageError(id ? `There is no session "${id}". See turnkeep sessions.` : 'There are no sessions yet.');
  if (!id) return found.reduce((latest, record) => (record.updatedAt > latest.updatedAt ? record : latest));
  const exact = found.filter((record) => record.id === id);
  const { length, 0: first } = [exact, found.filter(({ child }) => !child)].find((some) => some.length) ?? found;
  if (length === 1) return first!;
  const advice = exact.length ? 'Choose one with --name or --tenant.' : 'Give more of the id.';
  throw new UsageError(`"${id}" fits ${length} sessions. ${advice}`);
}
