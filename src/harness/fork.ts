import { randomUUID } from 'node:crypto';
import { HarnessError } from '../common/harness-error.js';
import { BLOB_PREFIX } from '../session/blobs.js';
import { ENTRY_VERSION, parseEntry, type Entry } from '../session/entries.js';
import { commitOf, storeFailed, type SessionLog } from '../session/log.js';
import { emptyState } from '../session/state.js';

/** Copies a session's log and blobs to a new id, in one commit. Queued input, leases and children stay behind. */
export async function forkSession(log: SessionLog, id: string, afterTurn: string | undefined): Promise<void> {
  const { store, key } = log;
  const target = { ...key, id };
  await log.refresh();
  if (!log.state.uid) throw new HarnessError('not_found', `There is no session "${key.id}" to fork.`);
  const last =
    afterTurn === undefined
      ? log.state.turn
        ? log.state.turn.seq - 1
        : log.state.seq
      : (await log.find('turn.ended', afterTurn))?.seq;
  if (last === undefined)
    throw new HarnessError('not_found', `Session "${key.id}" has no turn "${afterTurn}" that has ended.`);

  const readFirst = async () => (await store.read(target, 0, 1).catch(storeFailed))?.entries[0];
  if (!(await readFirst())) {
    const entries: Entry[] = [];
    for await (const entry of log.entries()) if (entries.push(entry) === last) break;
    for (const name of await store.listValues(key, BLOB_PREFIX).catch(storeFailed)) {
      await store.setValue(target, name, await store.getValue(key, name)).catch(storeFailed);
    }
    await store
      .append(target, commitOf(emptyState(), inherited(entries, { id: key.id, afterTurn })))
      .catch(storeFailed);
  }
  const first = parseEntry((await readFirst())!);
  if (first.type !== 'session.created' || first.forkOf?.id !== key.id || first.forkOf.afterTurn !== afterTurn) {
    throw new HarnessError(
      'command_conflict',
      `A session "${id}" exists already, and it is not this fork. Choose another id.`,
    );
  }
}

/** Every entry keeps its number, since others refer to it. */
function inherited(entries: Entry[], forkOf: { id: string; afterTurn?: string }): Entry[] {
  const taken = new Set(
    entries.map((entry) => (entry.type === 'turn.started' ? entry.turnId : entry.type === 'input.taken' && entry.id)),
  );
  const copies = entries.map((entry): Entry => {
    if (entry.type === 'session.created') return { ...entry, uid: randomUUID(), forkOf };
    const leftBehind = entry.type === 'input.accepted' ? !taken.has(entry.id) : /^(lease|child)\./.test(entry.type);
    return leftBehind ? { v: entry.v, seq: entry.seq, at: entry.at, type: 'omitted' } : entry;
  });
  return [
    ...copies,
    { v: ENTRY_VERSION, seq: entries.length + 1, at: Date.now(), type: 'lease.released', status: 'idle' },
  ];
}
