import { hash } from 'node:crypto';
import { checkOptions, HarnessError, importPeer, messageOf, shapes, type Harness } from 'turnkeep';
import { backends } from './store.js';

export interface WorkerOptions {
  /** How many sessions it takes up before it leaves the rest to other workers. Default: 100. */
  concurrency?: number;
  /** Gets errors that the worker outlives. Default: a Node warning. */
  onError?: (error: unknown) => void;
}

export interface Worker {
  /**
   * Stops taking work, gives side effects that are under way `drainMs` to finish, and closes the harness, which hands
   * its sessions to the other workers. Default: 10,000. Closing the harness stops the worker too.
   */
  stop(options?: { drainMs?: number }): Promise<void>;
}

type WakeUp = { tenant: string; id: string };

const SWEEP_MS = 500;
const GATHER_MS = 10;
const MAX_WAKE_UPS = 1000;
const BATCH = 10;

/**
 * Runs, unasked, the sessions that have work and no live owner: those of a dead replica, of one that has shut down, and
 * of one that only submits. The sessions table says which those are, so no wake-up can be lost. pg-boss queues the
 * wake-ups, shares them out among workers and retries them.
 */
export async function startWorker<Context>(harness: Harness<Context>, options: WorkerOptions = {}): Promise<Worker> {
  checkOptions(options, shapes.object({ concurrency: shapes.count, onError: shapes.function }), 'startWorker');
  const backend = backends.get(harness.store);
  if (!backend)
    throw new HarnessError('invalid_options', 'startWorker needs a harness whose store is a postgresStore.');
  if (!harness.runsTurns)
    throw new HarnessError(
      'invalid_options',
      'startWorker needs a harness that runs turns, but this one has runTurns: false.',
    );
  const { concurrency = 100, onError = warnOnce() } = options;
  const { PgBoss } = await importPeer('pg-boss', () => import('pg-boss'));
  const database = await backend.open();
  const queue = `wake-${hash('sha256', harness.name).slice(0, 16)}`;
  const boss = new PgBoss({
    db: {
      executeSql: (text, values) =>
        database.pool
          .query(text, values)
          .then((result) => ({ rows: [result].flat().flatMap(({ rows }) => rows as unknown[]) })),
    },
    schema: `${database.schema}_jobs`,
    schedule: false,
    superviseIntervalSeconds: 10,
    monitorIntervalSeconds: 10,
  });
  const running = new Set<Promise<void>>();
  let stopping: Promise<void> | undefined;
  const report = (error: unknown) => void (stopping || onError(error));
  boss.on('error', report);
  await database.persist(async () => {
    await boss.start();
    // `short` allows one queued job for a session, and a dead worker's active job holds up no other.
    await boss.createQueue(queue, {
      policy: 'short',
      heartbeatSeconds: 10,
      retryLimit: 2,
      retryDelay: 1,
      deleteAfterSeconds: 600,
    });
  });

  async function takeUp({ tenant, id }: WakeUp): Promise<void> {
    const work = await (tenant ? harness.tenant(tenant) : harness).session(id).resume();
    if (!work) return;
    const tracked: Promise<void> = work.stopped.finally(() => running.delete(tracked));
    running.add(tracked);
  }

  const workerId = await boss.work<WakeUp>(
    queue,
    { batchSize: Math.min(BATCH, concurrency), burstWhenBatchFull: true, pollingIntervalSeconds: 0.5 },
    async (jobs) => {
      await Promise.all(jobs.map(({ data }) => takeUp(data).catch(report)));
      while (running.size >= concurrency && !stopping) await Promise.race(running);
    },
  );

  /** One query, on an index of active sessions. Waiting and idle ones cost nothing. */
  async function sweep(): Promise<void> {
    const orphans = await database.once<WakeUp & { pk: string }>(
      `select pk, tenant, id from ${database.table('sessions')}
       where status = 'active' and harness = $1 and lease_until <= (extract(epoch from clock_timestamp()) * 1000)::bigint
       order by random() limit ${MAX_WAKE_UPS}`,
      [harness.name],
    );
    if (!orphans.length || stopping) return;
    orphans.sort((a, b) => Number(a.pk) - Number(b.pk));
    await boss.insert(
      queue,
      orphans.map(({ pk, ...data }) => ({ data, singletonKey: String(pk) })),
    );
    boss.notifyWorker(workerId);
  }

  let timer: NodeJS.Timeout | undefined;
  let [sweeping, due] = [false, false];
  function sweepSoon(delayMs: number): void {
    if (sweeping || stopping) return void (due = true);
    if (due && timer) return;
    due = delayMs < SWEEP_MS;
    clearTimeout(timer);
    timer = setTimeout(() => {
      [sweeping, due, timer] = [true, false, undefined];
      void sweep()
        .catch(report)
        .then(() => ((sweeping = false), sweepSoon(due ? GATHER_MS : SWEEP_MS)));
    }, delayMs);
  }
  const stopListening = backend.signals.onWork(() => sweepSoon(GATHER_MS));
  sweepSoon(0);

  const stopTaking = () =>
    (stopping ??= (clearTimeout(timer), stopListening(), boss.stop({ graceful: false, close: false }).catch(() => {})));
  harness.onClosing(stopTaking);
  return { stop: ({ drainMs = 10_000 } = {}) => harness.close({ drainMs }) };
}

/** An outage would otherwise repeat its message twice a second. */
function warnOnce(): (error: unknown) => void {
  let last = '';
  return (error) => {
    const message = `A Turnkeep worker goes on after an error: ${messageOf(error)}`;
    if (message !== last) process.emitWarning((last = message), 'TurnkeepWarning');
  };
}
