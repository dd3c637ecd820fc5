import { HarnessError, type Harness, type ModelRequest, type Session } from 'turnkeep';
import { metricsOf, timelineOf } from 'turnkeep/metrics';
import { headingOf, sessionLister } from './headings.js';
import type { RunTracker } from './run-tracker.js';
import { runsOf } from './runs.js';

/** The turns in each chart. */
const CHARTED_TURNS = 60;

/** What the page reads beyond the client's protocol, which keeps the log and the instructions from its readers. */
export type Reads = ReturnType<typeof createReads>;

/** Each is `GET /api/<name>`, and takes the fields of the query string. */
export function createReads(harness: Harness, tracker: RunTracker) {
  const list = sessionLister(harness);
  return {
    sessions: async ({ limit }: { limit: string }) => ({ name: harness.name, ...(await list(count(limit, 'limit'))) }),
    heading: async ({ id }: { id: string }) => headingOf(harness.session(id)),
    runs: async ({ id }: { id: string }) => runsOf(harness.session(id), tracker),

    /** The latest `turns`, and how many come before them. */
    async timeline({ id, turns: most }: { id: string; turns: string }) {
      const { turns } = await timelineOf(harness.session(id), { rewound: true });
      const earlier = Math.max(0, turns.length - count(most, 'turns'));
      return { turns: turns.slice(earlier), earlier };
    },

    async request({ id, seq }: { id: string; seq: string }): Promise<ModelRequest> {
      const request = await harness.session(id).requestAt(count(seq, 'seq'));
      return { ...request, messages: request.messages.map(withoutFileData) };
    },

    /** Of one session with its children, or of all. */
    async metrics({ id }: { id?: string }) {
      const metrics = await metricsOf(id === undefined ? harness : familyOf(harness, id));
      return { ...metrics, series: metrics.series.slice(-CHARTED_TURNS) };
    },
  };
}

function count(text: string, name: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new HarnessError('invalid_input', `"${name}" must be a whole number, 1 or more.`);
}

async function* familyOf(harness: Harness, id: string): AsyncGenerator<Session> {
  const ids = new Set([id]);
  for (const member of ids) {
    const session = harness.session(member);
    yield session;
    for (const child of (await timelineOf(session)).children) ids.add(child);
  }
}

/** The page names a file, and never shows one. */
function withoutFileData<Message extends ModelRequest['messages'][number]>(message: Message): Message {
  const replacer = (_: string, value: { type?: unknown; mediaType?: unknown; filename?: unknown } | null) =>
    value?.type === 'file' && typeof value.mediaType === 'string' && 'data' in value ? { ...value, data: '…' } : value;
  return JSON.parse(JSON.stringify(message, replacer)) as Message;
}
