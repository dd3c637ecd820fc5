import { messageOf } from '../common/harness-error.js';
import { isRecord } from '../common/json.js';

/** A model's error, sorted by what to do next. It holds nothing of the request. */
export interface Failure {
  /** `reasoning` and `files`: the provider rejects those parts of the history. */
  kind: 'retry' | 'fallback' | 'overflow' | 'reasoning' | 'files' | 'final';
  message: string;
  retryAfterMs?: number;
  /** The context window that an overflow error states. */
  window?: number;
}

/** How failed requests are tried again. */
export interface RetryOptions {
  /** For each model, the first try included. Default: 5. */
  attempts?: number;
  /** The first pause. Each later one doubles, with jitter. Default: 1,000. */
  baseDelayMs?: number;
  /** How long a reply may go without content. Default: five minutes, since some models think in silence. */
  idleTimeoutMs?: number;
}

export const DEFAULT_RETRY: Required<RetryOptions> = { attempts: 5, baseDelayMs: 1000, idleTimeoutMs: 300_000 };

const MAX_BACKOFF_MS = 30_000;
const MAX_RETRY_AFTER_MS = 120_000;

const NO_CREDIT =
  /insufficient_quota|credit balance is too low|insufficient.(balance|credits)|exceeded your current quota, please check your plan(?![^]*retry)/i;
const THROTTLED = /too many tokens, please wait|tokens per min|rate.?limit/i;
const OVERFLOW = new RegExp(
  [
    'prompt is too long|exceed context limit|request_too_large|input is too long|context_length_exceeded',
    'maximum context length|exceeds the context window|exceeds the maximum number of tokens|range of input length',
    'exceeded max context length|exceeds the available context size|maximum prompt length|exceeded model token limit',
    'code\\W{1,4}1261\\b',
  ].join('|'),
  'i',
);
const STATED_WINDOW = [
  /> ?([\d,]{4,})/,
  /(?:maximum context length|maximum prompt length) (?:is|of) ([\d,]{4,})/i,
  /(?:tokens allowed|context size|token limit|context window)(?: of)?:? \(?([\d,]{4,})/i,
  /input length should be \[\d+, ?(\d{4,})\]/i,
];
const BAD_REASONING = /signature|thinking.{0,40}block|encrypted.content|reasoning.{0,40}item|item with id 'rs_/i;
const BAD_FILE = /\b(images?|image_url|pdf|audio|vision|multimodal|file part|media.?type)\b/i;
const NETWORK = /ECONN|ETIMEDOUT|EPIPE|EAI_AGAIN|UND_ERR|fetch failed|terminated|socket|network|overloaded/i;

/** Sorts what `doStream` threw, or what its stream held as an error (`midStream`). */
export function classify(error: unknown, midStream: boolean): Failure {
  const fields = isRecord(error) ? error : {};
  const inner = isRecord(fields.error) ? fields.error : fields;
  const { statusCode, isRetryable, responseBody, responseHeaders, cause, name } = fields;
  const status = typeof statusCode === 'number' && statusCode >= 400 ? statusCode : undefined;
  const said =
    typeof inner.message === 'string' || !isRecord(error)
      ? messageOf(isRecord(error) ? inner : error)
      : 'The provider sent an error.';
  const message = `${status ? `${status} ` : ''}${said.slice(0, 2000)}`.toWellFormed();
  const details = [message, inner.type, `code: ${String(inner.code)}`, responseBody, isRecord(cause) && cause.code];
  const text = details
    .filter((detail) => typeof detail === 'string')
    .join(' ')
    .slice(0, 8000);

  if (NO_CREDIT.test(text) || status === 402) return { kind: 'fallback', message };
  const throttled = THROTTLED.test(text);
  if (throttled && /request too large/i.test(text)) return { kind: 'fallback', message };
  if (!throttled && (OVERFLOW.test(text) || status === 413))
    return { kind: 'overflow', message, window: statedWindow(text) };
  const transient = status
    ? [408, 409, 425, 429].includes(status) || status >= 500
    : isRetryable !== false && (midStream || NETWORK.test(text));
  if (transient || throttled || isRetryable === true)
    return { kind: 'retry', message, retryAfterMs: retryAfter(responseHeaders) };
  if (status === 401 || status === 403 || (status === 404 && !BAD_REASONING.test(text)))
    return { kind: 'fallback', message };
  if (BAD_REASONING.test(text)) return { kind: 'reasoning', message };
  if (BAD_FILE.test(text)) return { kind: 'files', message };
  return { kind: name === 'AI_LoadAPIKeyError' ? 'fallback' : 'final', message };
}

function statedWindow(text: string): number | undefined {
  const digits = STATED_WINDOW.map((pattern) => pattern.exec(text)?.[1]).find(Boolean);
  return digits ? Number(digits.replaceAll(',', '')) : undefined;
}

function retryAfter(headers: unknown): number | undefined {
  if (!isRecord(headers)) return undefined;
  const header = (name: string) => String(Object.entries(headers).find(([key]) => key.toLowerCase() === name)?.[1]);
  const value = header('retry-after');
  const delay = [Number(header('retry-after-ms')), Number(value) * 1000, Date.parse(value) - Date.now()].find(
    Number.isFinite,
  );
  return delay === undefined ? undefined : Math.max(0, delay);
}

/** How long to pause after failed try number `attempt`, or nothing if this model shouldn't be tried again. */
export function retryDelay(
  { kind, retryAfterMs = 0 }: Failure,
  attempt: number,
  options: Required<RetryOptions>,
): number | undefined {
  if (kind !== 'retry' || attempt >= options.attempts || retryAfterMs > MAX_RETRY_AFTER_MS) return undefined;
  const backoff = Math.min(MAX_BACKOFF_MS, options.baseDelayMs * 2 ** (attempt - 1));
  return Math.ceil(Math.max(retryAfterMs, backoff * (0.5 + Math.random() / 2)));
}
