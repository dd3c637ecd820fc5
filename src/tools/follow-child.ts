import { hasCode } from '../common/harness-error.js';
import type { Session } from '../session/session.js';
import type { Receipt, TurnResult } from '../session/types.js';
import type { ToolContext } from './tool.js';

/**
 * Awaits the end of a child's turn from inside a call. The child's requests become the call's own, so they reach the
 * root, and wait durably. The call is entered again after each wait, so the command behind `receipt` needs an id.
 */
export async function followChild<Output>(
  { wait }: Pick<ToolContext, 'wait'>,
  child: Session,
  receipt: Pick<Receipt<Output>, 'result'>,
): Promise<TurnResult<Output>> {
  for (;;) {
    const result = await receipt.result();
    if (result.status !== 'waiting') return result;
    const forward = result.pending.map(async ({ id, expiresAt, ...request }) => {
      const answer = await wait(id, { ...request, expiresInMs: expiresAt && Math.max(1, expiresAt - Date.now()) });
      await child
        .respond(id, answer)
        .catch((error: unknown) => (hasCode(error, 'request_settled') ? undefined : Promise.reject(error as Error)));
    });
    await Promise.all(forward);
  }
}
