import { randomUUID } from 'node:crypto';
import type { Harness, HarnessOptions, Session } from 'turnkeep';
import { postgresStore, startWorker, type PostgresOptions, type WorkerOptions } from 'turnkeep/postgres';
import { fakeModel } from 'turnkeep/testing';
import { afterAll, beforeEach, vi } from 'vitest';
import { open, spy } from '../support/kit.js';
import { startPostgres } from './server.ts';

type ReplicaOptions = Partial<HarnessOptions> & PostgresOptions & { url?: string };

/** Only a test that is about to fail waits this long. */
const PATIENCE_MS = 90_000;

/** A server for the tests of one file. Each test has a schema of its own, which its replicas share. */
export async function useCluster() {
  vi.setConfig({ testTimeout: PATIENCE_MS + 30_000, hookTimeout: PATIENCE_MS });
  const server = await startPostgres();
  afterAll(server.remove);
  beforeEach(async () => {
    cluster.schema = `test_${randomUUID().slice(0, 8)}`;
    await server.start();
  });
  const cluster = {
    server,
    schema: '',
    replica({ url = server.url, listen, outageMs, ...options }: ReplicaOptions = {}): Harness {
      const store = postgresStore(url, { schema: cluster.schema, listen, outageMs });
      return open({ model: callsThenDone(), permissions: { mode: 'trust' }, store, ...options });
    },
    async worker(options?: ReplicaOptions, workerOptions?: WorkerOptions) {
      const harness = cluster.replica(options);
      return { harness, worker: await startWorker(harness, { onError() {}, ...workerOptions }) };
    },
    /** Ends the leases, as if their owners had been silent for too long. */
    lapseLeases: () => server.query(`update ${cluster.schema}.sessions set lease_until = 1 where lease_until > 0`),
    statusOf: async (id: string) =>
      (await server.query(`select status from ${cluster.schema}.sessions where id = $1`, [id]))[0]?.status,
  };
  return cluster;
}

/** Calls these tools, one in each step, and then says "done". */
export const callsThenDone = (...tools: string[]) =>
  fakeModel(({ step }) => (tools[step] ? { call: tools[step], input: { step } } : 'done'));

/** A `write` tool that goes on until `finish` is called. */
export function heldTool() {
  const [started, finished] = [Promise.withResolvers<AbortSignal>(), Promise.withResolvers<string>()];
  const execute = (_input: unknown, { signal }: { signal: AbortSignal }) => (started.resolve(signal), finished.promise);
  return { ...spy('write', execute as never), started: started.promise, finish: () => finished.resolve('ok') };
}

export const eventually = <T>(check: () => T | Promise<T>): Promise<T> =>
  vi.waitFor(check, { timeout: PATIENCE_MS, interval: 25 });

export async function entryTypes(session: Session): Promise<string[]> {
  const types = [];
  for await (const { type } of session.entries()) types.push(type);
  return types;
}
