import type { LanguageModelV4, LanguageModelV4CallOptions, LanguageModelV4StreamPart } from '@ai-sdk/provider';
import { classify, type Failure } from './failure.js';
import type { Reply } from './reply.js';

/** The idle deadline is checked this many times over, so that a delta costs no timer. */
const IDLE_CHECKS = 4;

/**
 * Makes one request, and feeds its stream into `reply`. Never rejects: afterwards, `reply` has a `failure` or a
 * `finish`. It returns on an abort or a stall even if the provider ignores its signal.
 */
export function streamReply(
  model: LanguageModelV4,
  options: LanguageModelV4CallOptions,
  reply: Reply,
  { signal, idleTimeoutMs }: { signal: AbortSignal; idleTimeoutMs: number },
): Promise<void> {
  return new Promise((resolve) => {
    const request = new AbortController();
    let reader: ReadableStreamDefaultReader<LanguageModelV4StreamPart> | undefined;
    let quietChecks = 0;
    let over = false;

    const end = (failure?: Failure) => {
      if (over) return;
      over = true;
      clearInterval(watchdog);
      signal.removeEventListener('abort', onAbort);
      // A connection that fails after the finish has lost nothing.
      if (!reply.finish) reply.failure ??= failure ?? { kind: 'retry', message: 'The reply broke off before its end.' };
      if (failure) {
        request.abort();
        reader?.cancel().catch(() => {});
      }
      resolve();
    };
    const onAbort = () => end({ kind: 'final', message: 'The request was stopped.' });
    const watchdog = setInterval(() => {
      if (++quietChecks > IDLE_CHECKS)
        end({ kind: 'retry', message: `The model sent no content for ${idleTimeoutMs} ms.` });
    }, idleTimeoutMs / IDLE_CHECKS);

    async function consume(): Promise<void> {
      const { stream } = await model.doStream({ ...options, abortSignal: request.signal });
      if (over) return stream.cancel();
      reader = stream.getReader();
      for (let next = await reader.read(); !next.done && !over; next = await reader.read()) {
        if (reply.add(next.value)) quietChecks = 0;
        if (reply.failure) return end(reply.failure);
      }
      end();
    }

    if (signal.aborted) return onAbort();
    signal.addEventListener('abort', onAbort);
    consume().catch((error: unknown) => end(classify(error, reader !== undefined)));
  });
}
