import type { Commit, SessionKey, SessionRecord, StoredStatus } from 'turnkeep';
import type { QueryName } from './queries.js';

/** A row of `sessions`, with the database's clock. Postgres sends large integers as text. */
export type SessionRow = Record<'harness' | 'tenant' | 'id' | 'uid' | 'status' | 'owner', string> &
  Record<'pk' | 'head' | 'child' | 'lease_until' | 'created_at' | 'updated_at' | 'now', number | string>;

export const recordOf = ({ harness, tenant, id, uid, ...row }: SessionRow): SessionRecord => ({
  harness,
  tenant,
  id,
  uid,
  head: Number(row.head),
  status: row.status as StoredStatus,
  child: Number(row.child) === 1,
  ...(row.owner && { owner: row.owner }),
  leaseMs: Math.max(0, Number(row.lease_until) - Number(row.now)),
  createdAt: Number(row.created_at),
  updatedAt: Number(row.updated_at),
});

export const pageOf = (rows: SessionRow[], limit: number): { records: SessionRecord[]; cursor?: string } => ({
  records: rows.slice(0, limit).map(recordOf),
  cursor: rows.length > limit ? String(rows[limit - 1]!.pk) : undefined,
});

/** The query that moves a session's head for a commit, with its parameters. It returns no row on a conflict. */
export function headUpdate({ harness, tenant, id }: SessionKey, commit: Commit): [QueryName, Record<string, unknown>] {
  const { uid, after, entries, child, owner = '', status = null, leaseMs = -1 } = commit;
  const name = after === 0 ? 'create' : status === null && leaseMs < 0 ? 'advance' : 'advanceWithStatus';
  return [
    name,
    { harness, tenant, id, uid, after, head: after + entries.length, child: Number(child), owner, status, leaseMs },
  ];
}
