import { EventEmitter } from 'eventemitter3';
import { keyText, type SessionRecord, type SessionStore } from './store.js';

interface Held {
  record: Omit<SessionRecord, 'leaseMs' | 'head'>;
  order: number;
  leaseUntil: number;
  entries: string[];
  keys: Map<string, number>;
}

/** The default store. It lasts as long as the object does, and harnesses in one process can share it. */
export function memoryStore(): SessionStore {
  const sessions = new Map<string, Held>();
  const values = new Map<string, Map<string, string>>();
  const changes = new EventEmitter();
  let created = 0;

  const recordOf = ({ record, entries, leaseUntil }: Held): SessionRecord => ({
    ...record,
    head: entries.length,
    leaseMs: Math.max(0, leaseUntil - Date.now()),
  });

  return {
    async append(session, { uid, after, entries, child, owner, status, leaseMs }) {
      const [name, now] = [keyText(session), Date.now()];
      let held = sessions.get(name);
      if (!held && after === 0) {
        const record = {
          ...session,
          uid,
          child,
          ...(owner && { owner }),
          status: 'idle' as const,
          createdAt: now,
          updatedAt: now,
        };
        sessions.set(name, (held = { record, order: ++created, leaseUntil: 0, entries: [], keys: new Map() }));
      }
      if (held?.record.uid !== uid || held.entries.length !== after) return false;
      for (const { data, key } of entries) {
        const seq = held.entries.push(data);
        if (key) held.keys.set(key, seq);
      }
      held.record.updatedAt = now;
      if (status) held.record.status = status;
      if (leaseMs !== undefined) held.leaseUntil = leaseMs && now + leaseMs;
      changes.emit(name, held.entries.length);
      return true;
    },
    async read(session, after, limit) {
      const held = sessions.get(keyText(session));
      return held && { record: recordOf(held), entries: held.entries.slice(after, after + limit) };
    },
    async find(session, key) {
      const held = sessions.get(keyText(session));
      const seq = held?.keys.get(key);
      return seq ? { seq, data: held!.entries[seq - 1]! } : undefined;
    },
    async renew(keys, leaseMs) {
      for (const key of keys) {
        const held = sessions.get(keyText(key));
        if (held?.leaseUntil) held.leaseUntil = Date.now() + leaseMs;
      }
    },
    async list({ limit, cursor = 'Infinity', updatedBefore = Infinity, ...fields }) {
      const wanted = Object.entries(fields).filter(([, value]) => value !== undefined);
      const found = [...sessions.values()]
        .filter(({ order, record }) => order < Number(cursor) && record.updatedAt < updatedBefore)
        .filter(({ record }) => wanted.every(([field, value]) => record[field as keyof typeof fields] === value))
        .reverse();
      const page = found.slice(0, limit);
      return { records: page.map(recordOf), cursor: found.length > limit ? String(page.at(-1)!.order) : undefined };
    },
    async delete(session) {
      sessions.delete(keyText(session));
      values.delete(keyText(session));
      changes.emit(keyText(session));
    },
    getValue: async (owner, name) => values.get(keyText(owner))?.get(name),
    async setValue(owner, name, value) {
      const owned = values.get(keyText(owner)) ?? new Map<string, string>();
      if (value === undefined) owned.delete(name);
      else values.set(keyText(owner), owned.set(name, value));
    },
    listValues: async (owner, prefix) =>
      [...(values.get(keyText(owner))?.keys() ?? [])].filter((name) => name.startsWith(prefix)),
    watch(session, onChange) {
      changes.on(keyText(session), onChange);
      return () => void changes.off(keyText(session), onChange);
    },
    close: async () => {},
  };
}
