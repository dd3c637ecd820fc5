import { HarnessError } from 'turnkeep/protocol';
import type { WireReply } from './wire.js';

/** Sends a request, given as JSON, and yields its replies. It throws once the signal aborts. */
export type Transport = (request: string, signal: AbortSignal) => AsyncIterable<WireReply>;

/** A server says something at least every 30 s. */
const SILENCE_MS = 45_000;
/** The slowest upload that is waited for. */
const BYTES_PER_MS = 20;

/** Calls `giveUp` if `waiting` takes longer than a live server would, after this many bytes were sent to it. */
export function unlessSilent<T>(waiting: Promise<T>, giveUp: () => void, sent = 0): Promise<T> {
  const timer = setTimeout(giveUp, SILENCE_MS + sent / BYTES_PER_MS);
  return waiting.finally(() => clearTimeout(timer));
}

export const unreachable = (cause?: unknown): Error =>
  new HarnessError(
    'unreachable',
    'The server could not be reached, or its answer was lost. A command may have arrived.',
    { cause },
  );

const followers = new WeakMap<AbortSignal, Set<AbortController>>();

/**
 * An abort controller that also follows `signals`, and lets go of them once aborted. Each signal gets one listener,
 * since Node warns of many, and `AbortSignal.any` is missing in older browsers.
 */
export function following(...signals: (AbortSignal | undefined)[]): AbortController {
  const controller = new AbortController();
  for (const signal of signals) {
    if (signal?.aborted) controller.abort();
    if (!signal || controller.signal.aborted) continue;
    const all = followers.get(signal) ?? new Set();
    if (!followers.has(signal)) signal.addEventListener('abort', () => all.forEach((follower) => follower.abort()));
    followers.set(signal, all.add(controller));
    controller.signal.addEventListener('abort', () => all.delete(controller));
  }
  return controller;
}
