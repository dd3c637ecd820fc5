import type { PgBoss } from 'pg-boss';
import { importPeer } from 'turnkeep';
import type { Database } from './database.js';

/** pg-boss on the store's own pool, in a schema beside the store's, with `queue` in place. */
export async function startBoss(database: Database, queue: string, onError: (error: unknown) => void): Promise<PgBoss> {
  const { PgBoss } = await importPeer('pg-boss', () => import('pg-boss'));
  const schema = `${database.schema}_jobs`;
  const boss = new PgBoss({
    db: {
      async executeSql(text, values) {
        // Several statements give several results.
        const results = [await database.use((pool) => pool.query(text, values))].flat();
        return { rows: results.flatMap(({ rows }) => rows as unknown[]) };
      },
    },
    schema,
    createSchema: !(await database.hasSchema(schema)),
    schedule: false,
    superviseIntervalSeconds: 10,
    monitorIntervalSeconds: 10,
    // Finished jobs are deleted this often.
    maintenanceIntervalSeconds: 60,
  }).on('error', onError);
  try {
    await database.outages.persist(async () => {
      // When workers install its schema together, one may fail on a duplicate key. Its next try finds the schema.
      await boss.start({ attempts: 3 });
      // `short` allows one queued job for a session, and a dead worker's active job holds up no other.
      await boss.createQueue(queue, { policy: 'short', heartbeatSeconds: 10, retryDelay: 1, deleteAfterSeconds: 60 });
    });
    return boss;
  } catch (error) {
    await stopBoss(boss);
    throw error;
  }
}

/** Jobs only wake sessions up, so none is worth waiting for. The pool stays open. */
export const stopBoss = (boss: PgBoss) => boss.stop({ graceful: false, close: false }).catch(() => {});
