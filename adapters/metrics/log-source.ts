import { checkOptions, type Session, type Shape, type Usage } from 'turnkeep';

/** A session, or anything else that gives a session's log. */
export type LogSource = Pick<Session, 'id' | 'entries'>;

export const sourceShape: Shape = {
  accepts: (value) => typeof (value as LogSource | undefined)?.entries === 'function' && 'id' in (value as object),
  title: 'a session, as from harness.session(id)',
};

/** The log, one entry to a line, each with its `sessionId` and a closing newline. Blobs stay in the store. */
export async function* exportJsonLines(session: LogSource): AsyncGenerator<string, void> {
  checkOptions(session, sourceShape, 'The argument of exportJsonLines');
  for await (const entry of session.entries()) yield `${JSON.stringify({ sessionId: session.id, ...entry })}\n`;
}

export const noUsage = (): Usage => ({ inputTokens: 0, outputTokens: 0, cachedTokens: 0 });

export function addUsage(total: Usage, usage: Usage): void {
  for (const [name, value] of Object.entries(usage) as [keyof Usage, number][])
    total[name] = (total[name] ?? 0) + value;
}
