import { HarnessError } from '../common/harness-error.js';
import { toJson } from '../common/json.js';
import { checkOptions, nameShape, shapes } from '../common/shape.js';
import { tenantValuesOf, type TenantValues } from '../session/blobs.js';
import type { Subscribe } from '../session/events.js';
import { storeFailed } from '../session/log.js';
import type { Session } from '../session/session.js';
import type { SessionKey, SessionQuery, SessionRecord, SessionStore } from '../session/store.js';
import type { Receipt } from '../session/types.js';
import { closedError } from '../turn/run.js';
import type { HarnessOptions } from './options.js';
import { pluginShape, type Plugin } from './plugin.js';
import { Runtime } from './runtime.js';
import { servicesOf } from './services.js';
import { receiptOf, sessionHandle } from './session-handle.js';

/** A session in a listing. Times are milliseconds since 1970. */
export interface SessionSummary {
  id: string;
  owner?: string;
  status: 'idle' | 'running' | 'waiting';
  createdAt: number;
  updatedAt: number;
}

export interface SessionOptions<Context = unknown> {
  /** JSON for options, tools and hooks. It is stored, and takes effect with the turn of the input that it comes with. */
  context?: Context;
  /**
   * An actor's id. The handle creates the session for that actor, and its commands that could create one fail with
   * `not_found` if it is someone else's. Check `view().owner` before anything else that you do on a person's behalf.
   */
  owner?: string;
}

/** Runs agents: it owns the loop, the tools' pipeline and the sessions. */
export interface Harness<Context = unknown> {
  /** Empty if it has none. */
  readonly name: string;
  readonly store: SessionStore;
  /** False if it only accepts commands and watches. */
  readonly runsTurns: boolean;
  /** A cheap handle. The first command creates the session. */
  session(id: string, options?: SessionOptions<Context>): Session;
  /** The same harness, seeing only that tenant's sessions. */
  tenant(name: string): Harness<Context>;
  /** This tenant's sessions, newest first, without child sessions. Default `limit`: 100. */
  listSessions(options?: {
    limit?: number;
    cursor?: string;
    owner?: string;
  }): Promise<{ sessions: SessionSummary[]; cursor?: string }>;
  /** Retention: deletes this tenant's idle sessions that haven't changed for that long. Resolves to their number. */
  deleteSessions(options: { idleForMs: number; allTenants?: boolean }): Promise<number>;
  /**
   * Adds a plugin to every session of every tenant, in this process, from their next turn on. It replaces one that was
   * added under the same name. A `session.call` of one of its tools runs only in a process that has added that tool.
   */
  use(plugin: Plugin<Context>): void;
  /** This tenant's values of a plugin, as the plugin sees them in `scope.values`. */
  values(plugin: string): TenantValues;
  /** Events of all its sessions that run in this process. */
  on: Subscribe;
  /** Takes up the unfinished turns that no live process owns. On the root harness, in all tenants. */
  recover(): Promise<(Receipt & { sessionId: string; tenant: string })[]>;
  /**
   * Stops all work, closes the store, and rejects pending `result()` calls. Unfinished turns stay resumable.
   * `drainMs` gives side effects that are under way that long to finish. Default: 0.
   */
  close(options?: { drainMs?: number }): Promise<void>;
  /** For whatever feeds the harness: called when it starts to close, and awaited before the store closes. */
  onClosing(listener: () => unknown): void;
}

const PAGE = 500;
const listShape = shapes.object({
  limit: { ...shapes.count, maximum: 10_000, title: 'a whole number from 1 to 10000' },
  cursor: shapes.string,
  owner: nameShape,
});

/** Creates a harness. It connects to nothing until its first command. A bad option throws at once. */
export function createHarness<Context = unknown>(options: HarnessOptions<Context>): Harness<Context> {
  return harnessOf(new Runtime(options as HarnessOptions, servicesOf), undefined);
}

function harnessOf<Context>(runtime: Runtime, only: string | undefined): Harness<Context> {
  const harness = runtime.options.name ?? '';
  const tenant = only ?? '';
  const keyOf = (record: SessionKey): SessionKey => ({ harness, tenant: record.tenant, id: record.id });
  const list = (query: Omit<SessionQuery, 'harness'>) =>
    runtime.closing.closed.aborted
      ? Promise.reject(closedError())
      : runtime.store.list({ harness, ...query }).catch(storeFailed);

  async function* all(query: Omit<SessionQuery, 'harness' | 'limit'>): AsyncGenerator<SessionRecord[]> {
    let cursor: string | undefined;
    do {
      const page = await list({ ...query, limit: PAGE, cursor });
      yield page.records;
      ({ cursor } = page);
    } while (cursor);
  }

  const recoverSession = (key: SessionKey) =>
    runtime.use(key, async (live) => {
      if (live.owned) return [];
      await live.takeUp();
      const { turn, inbox } = live.log.state;
      const open = live.owned ? [...(turn ? [turn] : []), ...inbox] : [];
      return open.map(({ id }) => ({ ...receiptOf(runtime, key, id, false), sessionId: key.id, tenant: key.tenant }));
    });

  return {
    name: harness,
    store: runtime.store,
    runsTurns: runtime.options.runTurns !== false,
    onClosing: (listener) => void runtime.onClosing.push(listener),
    on: runtime.events.ofHarness(only),
    session(id, options = {}) {
      checkOptions(id, nameShape, 'The session id');
      checkOptions(options, shapes.object({ context: shapes.any, owner: nameShape }), 'session');
      return sessionHandle(runtime, { harness, tenant, id }, toJson(options));
    },
    tenant(name) {
      checkOptions(name, nameShape, 'The tenant name');
      if (only !== undefined && name !== only)
        throw new HarnessError('invalid_options', `This harness is confined to the tenant "${only}".`);
      return harnessOf(runtime, name);
    },
    use(plugin) {
      checkOptions(plugin, pluginShape, 'use');
      runtime.agents.added.set(plugin.name, plugin as Plugin);
    },
    values: (plugin) => tenantValuesOf(runtime.store, { harness, tenant, id: '' }, plugin),
    async listSessions(options = {}) {
      checkOptions(options, listShape, 'listSessions');
      const { records, cursor } = await list({ ...options, tenant, child: false, limit: options.limit ?? 100 });
      const sessions = records.map(({ id, owner, status, createdAt, updatedAt }) => ({
        id,
        ...(owner && { owner }),
        status: status === 'active' ? ('running' as const) : status,
        createdAt,
        updatedAt,
      }));
      return cursor ? { sessions, cursor } : { sessions };
    },
    async deleteSessions(options) {
      checkOptions(
        options,
        shapes.object({ idleForMs: shapes.amount, allTenants: shapes.boolean }, 'idleForMs'),
        'deleteSessions',
      );
      const query = {
        tenant: options.allTenants ? only : tenant,
        status: 'idle',
        child: false,
        updatedBefore: Date.now() - options.idleForMs + 1,
      } as const;
      let deleted = 0;
      for await (const records of all(query)) {
        for (const record of records) {
          // A page takes a while, and its sessions may come back to life meanwhile.
          if ((await runtime.store.read(record, record.head, 0).catch(storeFailed))?.record.head !== record.head)
            continue;
          await sessionHandle(runtime, keyOf(record)).delete();
          deleted++;
        }
      }
      return deleted;
    },
    async recover() {
      const receipts = [];
      for await (const records of all({ tenant: only, status: 'active' })) {
        for (const result of await Promise.allSettled(records.map((record) => recoverSession(keyOf(record))))) {
          if (result.status === 'fulfilled') receipts.push(...result.value);
          else runtime.events.warn(`A session could not be recovered: ${(result.reason as Error).message}`);
        }
      }
      return receipts;
    },
    async close(options = {}) {
      checkOptions(options, shapes.object({ drainMs: { ...shapes.delay, minimum: 0 } }), 'close');
      return runtime.close(options.drainMs ?? 0);
    },
  };
}
