import { hash } from 'node:crypto';
import { checkOptions, HarnessError, messageOf, shapes, type Harness } from 'turnkeep';
import { startBoss, stopBoss } from './boss.js';
import type { Database } from './database.js';
import { backends } from './store.js';
import { startSweeper } from './sweeper.js';

/** Options of `startWorker`. */
export interface WorkerOptions {
  /** How many sessions it takes up before it leaves the rest to other workers. It takes up to ten at a time. Default: 100. */
  concurrency?: number;
  /** Gets errors that the worker outlives. Default: a Node warning. */
  onError?: (error: unknown) => void;
}

/** A running worker. It keeps its process alive until it stops. */
export interface Worker {
  /**
   * Stops taking work, gives side effects that are under way `drainMs` to finish, and closes the harness, which hands
   * its sessions to the other workers. Default: 10,000. Closing the harness stops the worker too.
   */
  stop(options?: { drainMs?: number }): Promise<void>;
}

type WakeUp = { pk: string; tenant: string; id: string; head: string };

const MAX_WAKE_UPS = 1000;
const BATCH = 10;
const DECLINED_MS = 5000;

const versionOf = ({ pk, head }: WakeUp) => `${pk} ${head}`;

/**
 * Runs, unasked, the sessions that have work and no live owner: those of a dead replica, of one that has shut down, and
 * of one that only submits. The sessions table says which those are, so no wake-up can be lost. pg-boss queues the
 * wake-ups and shares them out among workers.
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
  const queue = `wake-${hash('sha256', harness.name).slice(0, 16)}`;
  const running = new Set<Promise<void>>();
  /** Sessions that it couldn't take up, perhaps for want of a workflow. Until they change, it leaves them to others for a while. */
  const declined = new Set<string>();
  let closing = false;
  const report = (error: unknown) => void (closing || onError(error));

  async function takeUp(wakeUp: WakeUp): Promise<void> {
    const { tenant, id } = wakeUp;
    const resume = async () => (tenant ? harness.tenant(tenant) : harness).session(id).resume();
    const work = await resume().catch(report);
    if (!work) return remember(declined, versionOf(wakeUp), DECLINED_MS);
    // A session that is already running here gives the same promise, and so counts once.
    running.add(work.stopped);
    void work.stopped.then(() => running.delete(work.stopped));
  }

  const starting = (async () => {
    // Rejects if the harness is closed, since nothing would then stop the worker.
    await harness.listSessions({ limit: 1 });
    const database = await backend.open();
    const boss = await startBoss(database, queue, report);
    const settings = { batchSize: Math.min(BATCH, concurrency), burstWhenBatchFull: true, pollingIntervalSeconds: 0.5 };
    const workerId = await boss.work<WakeUp>(queue, settings, async (jobs) => {
      await Promise.all(jobs.map(({ data }) => takeUp(data)));
      while (running.size >= concurrency && !closing) await Promise.race(running);
    });
    async function sweep(): Promise<void> {
      const found = (await orphans(database, harness.name)).filter((wakeUp) => !declined.has(versionOf(wakeUp)));
      if (!found.length || closing || database.outages.graceMs) return;
      const jobs = found.map((data) => ({ data, singletonKey: data.pk }));
      await boss.insert(queue, jobs);
      boss.notifyWorker(workerId);
    }
    const sweeper = startSweeper(() => sweep().catch(report));
    const stopListening = backend.signals.onWork(sweeper.hurry);
    return () => (sweeper.stop(), stopListening(), stopBoss(boss));
  })();
  harness.onClosing(() => {
    closing = true;
    return starting.then((stop) => stop()).catch(() => {});
  });
  await starting;
  return { stop: ({ drainMs = 10_000 } = {}) => harness.close({ drainMs }) };
}

/**
 * One query, on an index of active sessions, so waiting and idle ones cost nothing. The sample is random, so that none
 * can keep the others out. Its order is fixed, so that two workers that queue it cannot deadlock.
 */
const orphans = (database: Database, harness: string): Promise<WakeUp[]> =>
  database.once(
    `select pk::text, tenant, id, head::text from (
       select pk, tenant, id, head from ${database.table('sessions')}
       where status = 'active' and harness = $1 and lease_until <= ${database.now}
       order by random() limit ${MAX_WAKE_UPS}) as orphans
     order by orphans.pk`,
    [harness],
  );

function remember(set: Set<string>, item: string, ms: number): void {
  set.add(item);
  setTimeout(() => set.delete(item), ms).unref();
}

/** An outage would otherwise repeat its messages twice a second. */
function warnOnce(): (error: unknown) => void {
  const seen = new Set<string>();
  return (error) => {
    const message = `A Turnkeep worker goes on after an error: ${messageOf(error)}`;
    if (seen.has(message)) return;
    remember(seen, message, 60_000);
    process.emitWarning(message, 'TurnkeepWarning');
  };
}
