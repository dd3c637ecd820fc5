/** Names a session. `tenant` is empty for the default tenant. */
export interface SessionKey {
  harness: string;
  tenant: string;
  id: string;
}

/** `active` sessions have work to do: a process runs them, or one should. */
export type StoredStatus = 'idle' | 'active' | 'waiting';

/** What a store knows of a session without reading its entries. Times are milliseconds since 1970. */
export interface SessionRecord extends SessionKey {
  /** Tells this session from a deleted one that had the same id. */
  uid: string;
  /** The number of entries. The first entry is number 1. */
  head: number;
  status: StoredStatus;
  /** Whether another session created this one. */
  child: boolean;
  /** The id of the actor whose command created it, or nothing. */
  owner?: string;
  /** How long the lease still holds, by the store's clock. 0 when it has lapsed, or when there is none. */
  leaseMs: number;
  createdAt: number;
  updatedAt: number;
}

/** One atomic addition to a log. */
export interface Commit {
  uid: string;
  /** The head that the writer saw. 0 creates the session. */
  after: number;
  /** `data` is JSON text on one line. A `key` is unique in its session, and makes the entry reachable through `find`. */
  entries: { data: string; key?: string }[];
  /** Only read when the session is created. */
  child: boolean;
  /** Only read when the session is created. */
  owner?: string;
  /** The new status, when it changes. */
  status?: StoredStatus;
  /** The lease's new length from now, when it changes. 0 ends it. */
  leaseMs?: number;
  /** Whether the commit must survive a power cut before `append` resolves. */
  sync: boolean;
}

/** Selects sessions, newest first. */
export interface SessionQuery {
  /** Without it, all harnesses. */
  harness?: string;
  owner?: string;
  /** Without it, all tenants. */
  tenant?: string;
  status?: StoredStatus;
  child?: boolean;
  updatedBefore?: number;
  limit: number;
  cursor?: string;
}

/**
 * Where sessions live. A store keeps opaque text, and gives one guarantee: `append` succeeds only on the head that
 * the writer saw. Taking a lease is itself an entry, so that guarantee also fences a stale owner.
 * `storeConformance` from `turnkeep/testing` checks an implementation.
 */
export interface SessionStore {
  /** Adds all of the entries or none. False when the session's `uid` or head isn't the one in the commit. */
  append(session: SessionKey, commit: Commit): Promise<boolean>;
  /** The record, and up to `limit` entries that follow number `after`. Nothing for an unknown session. */
  read(
    session: SessionKey,
    after: number,
    limit: number,
  ): Promise<{ record: SessionRecord; entries: string[] } | undefined>;
  /** The entry that was appended with this key. */
  find(session: SessionKey, key: string): Promise<{ seq: number; data: string } | undefined>;
  /** Sets the leases of these sessions to `leaseMs` from now, but for those that a commit has ended. */
  renew(sessions: SessionKey[], leaseMs: number): Promise<void>;
  /** A page of sessions, and a cursor if more follow. */
  list(query: SessionQuery): Promise<{ records: SessionRecord[]; cursor?: string }>;
  /** Removes a session with its entries and values. */
  delete(session: SessionKey): Promise<void>;
  /** Values are text beside the log: a session's blobs or, with an empty `id`, a tenant's data. */
  getValue(owner: SessionKey, name: string): Promise<string | undefined>;
  /** Writes a value, or removes it. Its session need not exist yet. */
  setValue(owner: SessionKey, name: string, value: string | undefined): Promise<void>;
  /** The names that start with `prefix`, in any order. */
  listValues(owner: SessionKey, prefix: string): Promise<string[]>;
  /**
   * Calls back soon after anyone else may have changed the session, with its head if known. Returns a function that
   * stops it. Without this method, the harness polls.
   */
  watch?(session: SessionKey, onChange: (head?: number) => void): () => void;
  /** The local files that hold its data, for file tools to keep away from. */
  readonly paths?: readonly string[];
  /** Frees connections and timers. Harnesses may share a store, so a later call connects again. */
  close(): Promise<void>;
}

/** A string that identifies a session. No name can hold the separator. */
export const keyText = ({ harness, tenant, id }: SessionKey): string => `${harness}\n${tenant}\n${id}`;
