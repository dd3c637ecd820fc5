import { setTimeout as sleep } from 'node:timers/promises';
import { HarnessError } from 'turnkeep';
import type { ChatPlatform } from './platform.js';

const FIRST_DELAY_MS = 100;
const MAX_DELAY_MS = 30_000;

/** As `platform.retryAfter`, and for the store's failures too. */
export const retryAfter = (platform: ChatPlatform, error: unknown): number | undefined =>
  error instanceof HarnessError ? (error.code === 'store_failed' ? 0 : undefined) : platform.retryAfter(error);

/** Tries until it works, fails for good, or the next try would come after `forMs`. */
export async function persist<T>(
  platform: ChatPlatform,
  { forMs, signal }: { forMs: number; signal: AbortSignal },
  attempt: () => Promise<T>,
): Promise<T> {
  const deadline = Date.now() + forMs;
  for (let backoff = FIRST_DELAY_MS; ; backoff = Math.min(backoff * 2, MAX_DELAY_MS)) {
    try {
      return await attempt();
    } catch (error) {
      const asked = retryAfter(platform, error);
      const delay = Math.max(asked ?? Infinity, backoff);
      if (Date.now() + delay > deadline) throw error;
      await sleep(delay, undefined, { signal });
    }
  }
}
