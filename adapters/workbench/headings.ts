import { outputText, type Harness, type Session, type SessionSummary } from 'turnkeep';
import { shownStatus } from './status.js';

const MAX_TITLE = 120;
/** A session that began with history has no first input near its start, and isn't searched for one. */
const MAX_ENTRIES = 50;

/** What never changes about a session. */
export interface Heading {
  /** The start of its first input. */
  title?: string;
  parentId?: string;
}

export type ListedSession = SessionSummary & Heading;

export async function headingOf(session: Session): Promise<Heading> {
  let parentId: string | undefined;
  for await (const entry of session.entries()) {
    if (entry.type === 'session.created') parentId = entry.lineage?.parentId;
    if (entry.type === 'input.accepted') {
      const text = entry.call
        ? `${entry.call.tool} · ${session.id}`
        : outputText({ type: 'content', value: entry.content });
      const start = [...text.trim().slice(0, 2 * MAX_TITLE)].slice(0, MAX_TITLE).join('');
      return { parentId, title: start.replace(/\s+/g, ' ') || undefined };
    }
    if (entry.seq >= MAX_ENTRIES) break;
  }
  return { parentId };
}

/** Lists the newest sessions with their titles. The page polls, so a log is read only when it has changed. */
export function sessionLister(harness: Harness) {
  let known = new Map<string, ListedSession>();
  return async (limit: number): Promise<{ sessions: ListedSession[]; more: boolean }> => {
    const page = await harness.listSessions({ limit });
    const sessions: ListedSession[] = [];
    for (const summary of page.sessions) {
      const last = known.get(summary.id);
      const session = harness.session(summary.id);
      const same = last?.createdAt === summary.createdAt;
      const unchanged = same && last.updatedAt === summary.updatedAt;
      const { title } = unchanged || (same && last.title) ? last : await headingOf(session);
      let { status } = summary;
      if (status === 'idle')
        status = unchanged && last.status !== 'running' ? last.status : shownStatus(await session.view());
      sessions.push({ ...summary, status, title });
    }
    known = new Map(sessions.map((session) => [session.id, session]));
    return { sessions, more: page.cursor !== undefined };
  };
}
