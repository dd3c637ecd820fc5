import { digest, toJson, type Json } from '../common/json.js';
import { checkOptions, nameShape } from '../common/shape.js';
import { storeFailed } from './log.js';
import type { SessionKey, SessionStore } from './store.js';

/** Content too large for an entry. A blob is named after its content, forked with its session, and deleted with it. */
export interface Blobs {
  /** Stores bytes, and gives their name. */
  put(content: Uint8Array): Promise<string>;
  get(name: string): Promise<Uint8Array | undefined>;
}

/** JSON that all sessions of a tenant share. Each plugin has its own keys. */
export interface TenantValues {
  get<T = Json>(key: string): Promise<T | undefined>;
  set(key: string, value: unknown): Promise<void>;
  delete(key: string): Promise<void>;
  /** The keys that start with `prefix`, sorted. */
  keys(prefix?: string): Promise<string[]>;
}

export const BLOB_PREFIX = 'blob/';

export const toBase64 = (bytes: Uint8Array): string =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString('base64');

export const blobsOf = (store: SessionStore, session: SessionKey): Blobs => ({
  async put(content) {
    const name = digest(content);
    await store.setValue(session, BLOB_PREFIX + name, toBase64(content)).catch(storeFailed);
    return name;
  },
  async get(name) {
    if (!/^[\da-f]{32}$/.test(name)) return undefined;
    const text = await store.getValue(session, BLOB_PREFIX + name).catch(storeFailed);
    return text === undefined ? undefined : Buffer.from(text, 'base64');
  },
});

export function tenantValuesOf(store: SessionStore, session: SessionKey, plugin: string): TenantValues {
  const tenant = { ...session, id: '' };
  const base = `${encodeURIComponent(plugin)}/`;
  const nameOf = (key: string) => {
    checkOptions(key, nameShape, 'A key');
    return base + key;
  };
  return {
    async get<T>(key: string) {
      const text = await store.getValue(tenant, nameOf(key)).catch(storeFailed);
      return text === undefined ? undefined : (JSON.parse(text) as T);
    },
    set: async (key, value) => store.setValue(tenant, nameOf(key), JSON.stringify(toJson(value))).catch(storeFailed),
    delete: async (key) => store.setValue(tenant, nameOf(key), undefined).catch(storeFailed),
    async keys(prefix = '') {
      const names = await store.listValues(tenant, base + prefix).catch(storeFailed);
      return names.map((name) => name.slice(base.length)).sort();
    },
  };
}
