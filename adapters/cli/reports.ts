import { outputText, type Entry, type SessionRecord, type SessionStore } from 'turnkeep';
import type { Metrics } from 'turnkeep/metrics';
import { recordsOf, type Filter } from './find-session.js';
import type { Screen } from './screen.js';
import { brief, dateOf, dollars, dotted, duration, percent, plural, table, tokens, usageText } from './text.js';

/** The first input is among a log's first few entries. */
const OPENING_ENTRIES = 10;

export type ListedSession = Pick<SessionRecord, 'id' | 'harness' | 'tenant' | 'owner' | 'createdAt' | 'updatedAt'> & {
  status: string;
  /** The start of its first input. */
  title: string;
};

export async function listSessions(store: SessionStore, filter: Filter, limit: number): Promise<ListedSession[]> {
  const sessions: ListedSession[] = [];
  for await (const record of recordsOf(store, { ...filter, child: false })) {
    const { id, harness, tenant, owner, createdAt, updatedAt, leaseMs } = record;
    const opening = (await store.read(record, 0, OPENING_ENTRIES))?.entries.map((data) => JSON.parse(data) as Entry);
    const input = opening?.find((entry) => entry.type === 'input.accepted');
    const title = input?.call?.tool ?? outputText({ type: 'content', value: input?.content ?? [] }).slice(0, 200);
    const status = record.status !== 'active' ? record.status : leaseMs ? 'running' : 'unfinished';
    if (sessions.push({ id, harness, tenant, owner, status, createdAt, updatedAt, title }) === limit) break;
  }
  return sessions;
}

export function sessionsText(sessions: ListedSession[], { paint }: Screen): string {
  if (!sessions.length) return 'There are no sessions yet.';
  const scopes = (['harness', 'tenant'] as const).filter((key) => sessions.some((session) => session[key]));
  const rows = sessions.map((session) => [
    ...[session.id, ...scopes.map((key) => session[key]), session.status],
    ...[dateOf(session.updatedAt), brief(session.title, 40)],
  ]);
  return table([['session', ...scopes, 'status', 'updated', 'first input'], ...rows], paint);
}

export function statsText(metrics: Metrics, { paint }: Screen): string {
  const { stepsPerTurn, compactions, time, tools, models, failedRequests } = metrics;
  const statuses = Object.entries(metrics.turnsByStatus).map(([status, count]) => count && `${count} ${status}`);
  const summary = {
    Sessions: String(metrics.sessions),
    Turns: dotted(...statuses) || '0',
    Steps: dotted(
      String(metrics.steps),
      `per turn: median ${stepsPerTurn.median}, p95 ${stepsPerTurn.p95}, most ${stepsPerTurn.max}`,
      failedRequests && plural(failedRequests, 'failed request'),
    ),
    Tokens: usageText(metrics.usage),
    Compactions: dotted(`${compactions.prunes} pruned`, `${compactions.summaries} summarised`),
    Time: dotted(
      duration(time.turnMs),
      `models ${duration(time.modelMs)}`,
      `tools ${duration(time.toolMs)}`,
      `waiting ${duration(time.waitMs)}`,
    ),
  };
  const toolRows = tools.map((row) => [
    ...[row.tool, row.calls, percent(row.successRate), row.error + row.unknown, row.denied, duration(row.ms)],
  ]);
  const modelRows = models.map(({ model, steps, usage }) => [
    ...[model, steps, tokens(usage.inputTokens), tokens(usage.outputTokens), dollars(usage.costUsd) || '-'],
  ]);
  return [
    Object.entries(summary)
      .map(([name, value]) => paint('bold', name.padEnd(13)) + value)
      .join('\n'),
    tools.length && table([['tool', 'calls', 'success', 'failed', 'denied', 'time'], ...toolRows], paint),
    models.length && table([['model', 'steps', 'in', 'out', 'cost'], ...modelRows], paint),
  ]
    .filter(Boolean)
    .join('\n\n');
}
