import { deserialize, serialize } from 'node:v8';
import { digest } from '../common/json.js';
import type { SessionState } from './state.js';
import type { SessionKey, SessionStore } from './store.js';

/** Raise the number whenever `SessionState` or the fold changes. Snapshots of another number are ignored. */
const VERSION = 'snapshot 1 ';
const NAME = 'snapshot';

const sealed = (body: string) => `${VERSION}${digest(body)} ${body}`;

/** A snapshot is only a cache of the fold: the log alone is the record, and opens without one. */
export const saveSnapshot = (store: SessionStore, key: SessionKey, state: SessionState): Promise<void> =>
  store.setValue(key, NAME, sealed(serialize(state).toString('base64')));

export async function loadSnapshot(store: SessionStore, key: SessionKey): Promise<SessionState | undefined> {
  const text = await store.getValue(key, NAME);
  const body = text?.slice(text.lastIndexOf(' ') + 1) ?? '';
  try {
    return text === sealed(body) ? (deserialize(Buffer.from(body, 'base64')) as SessionState) : undefined;
  } catch {
    // A later version of Node wrote it.
    return undefined;
  }
}
