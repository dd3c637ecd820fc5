/** Stable causes of a {@link HarnessError}. `docs/errors.md` says what to do about each. */
export type ErrorCode =
  | 'invalid_options'
  | 'invalid_input'
  | 'command_conflict'
  | 'session_busy'
  | 'queue_full'
  | 'stale_revision'
  | 'request_settled'
  | 'not_found'
  | 'input_rejected'
  | 'hook_failed'
  | 'model_failed'
  | 'context_overflow'
  | 'invalid_output'
  | 'crash_loop'
  | 'turn_failed'
  | 'workflow_failed'
  | 'missing_package'
  | 'store_failed'
  | 'newer_format'
  | 'lease_lost'
  | 'closed'
  | 'unauthorized'
  | 'forbidden'
  | 'unreachable'
  | 'internal';

/** The one error that Turnkeep throws. Branch on `code`; show `message`. */
export class HarnessError extends Error {
  override readonly name = 'HarnessError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export const hasCode = (error: unknown, ...codes: ErrorCode[]): error is HarnessError =>
  error instanceof HarnessError && codes.includes(error.code);

/** The message of anything that was thrown. */
export function messageOf(error: unknown): string {
  const message = (error as { message?: unknown } | null | undefined)?.message;
  return (typeof message === 'string' ? message : String(error)).toWellFormed();
}
