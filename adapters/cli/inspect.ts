import { statSync } from 'node:fs';
import {
  createHarness,
  HarnessError,
  importPeer,
  memoryStore,
  messageOf,
  type Harness,
  type ModelRequest,
  type Session,
  type SessionKey,
  type SessionStore,
} from 'turnkeep';
import { exportJsonLines, metricsOf, timelineOf, type LogSource } from 'turnkeep/metrics';
import { EXIT, UsageError, type Arguments, type Command } from './arguments.js';
import { findSession, recordsOf, type Filter } from './find-session.js';
import { isPostgres, openProject, storeAt } from './project.js';
import { requestText, timelineText } from './replay.js';
import { listSessions, sessionsText, statsText } from './reports.js';
import { Screen } from './screen.js';
import { brief, jsonLine, safeJson } from './text.js';

const DEFAULT_LIMIT = 30;

/** `sessions`, `replay` and `stats`. They run no turn, and create no store. */
export async function inspect(command: Command, args: Arguments): Promise<number> {
  const store = await existingStore(args);
  const screen = new Screen(process.stdout);
  const show = <T>(value: T, text: (value: T, screen: Screen) => string) =>
    process.stdout.write(args.json ? jsonLine(value) : `${text(value, screen)}\n`);
  const filter: Filter = { harness: args.name, tenant: args.tenant };
  const readers = new Map<string, Harness>();

  function readerOf({ harness: name, tenant }: SessionKey): Harness {
    // A harness that runs no turns never resolves its model.
    const reader =
      readers.get(name) ?? createHarness({ name: name || undefined, store, model: 'none', runTurns: false });
    readers.set(name, reader);
    return tenant ? reader.tenant(tenant) : reader;
  }

  async function* counted(): AsyncGenerator<LogSource> {
    if (!args.text) {
      for await (const record of recordsOf(store, filter)) yield readerOf(record).session(record.id);
      return;
    }
    const record = await findSession(store, filter, args.text);
    const family = [record.id];
    for (const id of family) {
      const session = readerOf(record).session(id);
      family.push(...(await timelineOf(session)).children);
      yield session;
    }
  }

  try {
    if (command === 'sessions') show(await listSessions(store, filter, args.limit ?? DEFAULT_LIMIT), sessionsText);
    else if (command === 'stats') show(await metricsOf(counted()), statsText);
    else {
      const record = await findSession(store, filter, args.text);
      const session = readerOf(record).session(record.id);
      if (args.jsonl) for await (const line of exportJsonLines(session)) process.stdout.write(safeJson(line));
      else if (args.step) show(await requestAt(session, args.step), requestText);
      else show(await timelineOf(session), timelineText);
    }
    return EXIT.completed;
  } finally {
    await Promise.all([...readers.values()].map((reader) => reader.close()));
    await store.close();
  }
}

async function requestAt(session: Session, step: number): Promise<ModelRequest> {
  const { turns } = await timelineOf(session, { rewound: true });
  const steps = turns.flatMap((turn) => turn.steps.flatMap(({ seq, model }) => (model ? seq : [])));
  if (steps.includes(step)) return session.requestAt(step);
  const advice = steps.length ? `Steps go by their entry in the log: ${brief(steps.join(', '), 80)}` : 'It has none.';
  throw new UsageError(`Session "${session.id}" has no step ${step}. ${advice}`);
}

async function existingStore(args: Arguments): Promise<SessionStore> {
  // A store that is named needs no config, so a broken one is no obstacle.
  const { store: location } = await openProject(args, undefined, { readConfig: args.store === undefined });
  const exists = isPostgres(location)
    ? await hasTables(location, args.schema ?? 'turnkeep')
    : !!statSync(location, { throwIfNoEntry: false })?.size;
  if (exists) return storeAt(location, args.schema);
  if (isPostgres(location))
    throw new UsageError('That database has no Turnkeep store. If it has its own schema, give --schema.');
  if (args.store !== undefined) throw new UsageError(`There is no store at ${location}.`);
  return memoryStore();
}

async function hasTables(connectionString: string, schema: string): Promise<boolean> {
  const { default: pg } = await importPeer('pg', () => import('pg'));
  const client = new pg.Client({ connectionString, connectionTimeoutMillis: 10_000 });
  try {
    await client.connect();
    const query = "select 1 from pg_tables where schemaname = $1 and tablename = 'format'";
    return !!(await client.query(query, [schema])).rowCount;
  } catch (error) {
    const reason = messageOf(error) || String((error as { code?: string }).code);
    throw new HarnessError('store_failed', `Postgres can't be read: ${reason}`, { cause: error });
  } finally {
    await client.end();
  }
}
