import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Commit, SessionKey } from 'turnkeep';
import { headUpdate } from '../sql/rows.js';
import type { Database } from './database.js';

const MAX_GROUP = { commits: 100, chars: 1_000_000 };

interface Group {
  members: (SessionKey & Commit)[];
  chars: number;
  /** The numbers of the members that were stored, from 1. Nothing if the group has only one. */
  stored: Promise<Set<number> | undefined>;
}

/** An entry is JSON, so it holds no line break, and one string is cheaper to send than an array. */
const linesOf = (entries: Commit['entries']) => entries.map(({ data }) => data).join('\n');

/** Commits that come in one turn of the event loop share a statement, and so a round trip and a wait for the disk. */
export class CommitGroups {
  #open: Group | undefined;

  /** One try. An error may be another member's, or may have come after the commit was stored. */
  async insert(database: Database, session: SessionKey, commit: Commit): Promise<boolean> {
    const chars = commit.entries.reduce((sum, { data }) => sum + data.length, 0);
    let group = this.#open;
    if (!group || group.members.length === MAX_GROUP.commits || group.chars + chars > MAX_GROUP.chars)
      group = this.#begin(database);
    group.chars += chars;
    const number = group.members.push({ ...session, ...commit });
    return (await group.stored)?.has(number) ?? insertOne(database, session, commit);
  }

  #begin(database: Database): Group {
    const members: Group['members'] = [];
    const stored = nextTurn().then(() => {
      if (this.#open?.members === members) this.#open = undefined;
      return members.length > 1 ? insertMany(database, members) : undefined;
    });
    return (this.#open = { members, chars: 0, stored });
  }
}

/** One statement, so one round trip, and no connection is held between two. */
export async function insertOne(database: Database, session: SessionKey, commit: Commit): Promise<boolean> {
  const [moveHead, values] = database.bind(...headUpdate(session, commit));
  const n = values.length;
  const rows = await database.once(
    `with moved as (${moveHead}), added as (
       insert into ${database.table('entries')} (session, seq, key, data)
       select pk, $${n + 1} + n, key, data
       from moved, unnest($${n + 2}::text[], string_to_array($${n + 3}, chr(10))) with ordinality as given (key, data, n))
     select pk from moved`,
    [...values, commit.after, commit.entries.map(({ key }) => key ?? null), linesOf(commit.entries)],
  );
  return rows.length > 0;
}

/** For sessions that exist. Rows are locked in one order, against deadlocks. Of two commits on one head, one wins. */
async function insertMany(database: Database, members: Group['members']): Promise<Set<number>> {
  const entries = members.flatMap(({ after, entries }, index) =>
    entries.map((entry, offset) => ({ ...entry, member: index + 1, seq: after + offset + 1 })),
  );
  const sessions = database.table('sessions');
  const rows = await database.once<{ member: number }>(
    `with locked as (
       select pk, member, size, new_status, lease_ms
       from unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::bigint[], $6::text[], $7::bigint[], $8::int[])
         with ordinality as given (harness, tenant, id, uid, head, new_status, lease_ms, size, member)
       join ${sessions} using (harness, tenant, id, uid, head) order by pk for update of sessions
     ), moved as (
       update ${sessions} set head = head + size, updated_at = ${database.now}, status = coalesce(new_status, status),
         lease_until = case when lease_ms is null then lease_until when lease_ms > 0 then ${database.now} + lease_ms else 0 end
       from locked where sessions.pk = locked.pk returning sessions.pk, member
     ), added as (
       insert into ${database.table('entries')} (session, seq, key, data)
       select pk, seq, key, data from moved
       join unnest($9::int[], $10::bigint[], $11::text[], string_to_array($12, chr(10))) as given (member, seq, key, data) using (member))
     select member::int from moved`,
    [
      ...(['harness', 'tenant', 'id', 'uid', 'after', 'status', 'leaseMs'] as const).map((field) =>
        members.map((member) => member[field]),
      ),
      members.map(({ entries }) => entries.length),
      ...(['member', 'seq', 'key'] as const).map((field) => entries.map((entry) => entry[field])),
      linesOf(entries),
    ],
  );
  return new Set(rows.map(({ member }) => Number(member)));
}
