// node test/stored/write.ts <name>
// Writes <name>.sqlite and <name>.sql with the built package. Run it once for each new format version.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { SessionStore } from 'turnkeep';
import { postgresStore } from 'turnkeep/postgres';
import { sqliteStore } from 'turnkeep/sqlite';
import type { FakeReply } from 'turnkeep/testing';
import { startPostgres } from '../postgres/server.ts';
import { ACTOR, ATTACHMENT, ODD_TEXT, openAgent } from './agent.ts';

async function fill(store: SessionStore) {
  const checking = Promise.withResolvers<void>();
  const replies: FakeReply[] = [
    [
      { call: 'ledger', id: 'ledger-1' },
      { call: 'memory_write', input: { name: 'units', text: 'Metric.' } },
      { call: 'todo_write', input: { todos: [{ content: 'Refund A-1', status: 'pending' }] } },
    ],
    'The ledger is in order.',
    { call: 'refund', input: { order: 'A-1' } },
    'Hello.',
    'They said hello.',
    'Faster and smaller.',
  ];
  const { harness, startRelease } = openAgent(
    store,
    ({ index }) => replies[index] ?? (checking.resolve(), { delayMs: 3_600_000 }),
  );

  const ticket = harness.tenant('acme').session('ticket');
  const file = { type: 'file', data: ATTACHMENT, mediaType: 'application/pdf' } as const;
  await ticket.run([{ type: 'text', text: ODD_TEXT }, file], { id: 'first', actor: ACTOR });
  await ticket.run('Refund A-1.', { id: 'second', actor: ACTOR });
  await ticket.submit('Thanks.', { id: 'third', actor: ACTOR });

  const summarised = harness.session('summarised');
  await summarised.run('Hello. '.repeat(500));
  await summarised.compact();

  await startRelease();
  await checking.promise;
  await harness.close();
}

const path = join(import.meta.dirname, process.argv[2] ?? '');
if (!process.argv[2] || existsSync(`${path}.sqlite`)) throw new Error('Give a new name, such as format-2.');
await fill(sqliteStore(`${path}.sqlite`));

const server = await startPostgres();
await fill(postgresStore(server.url));
execFileSync('pg_dump', [
  '--schema=turnkeep',
  '--no-owner',
  '--restrict-key=turnkeep',
  `--file=${path}.sql`,
  server.url,
]);
