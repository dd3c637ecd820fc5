import { checkOptions, type Harness, type Usage } from 'turnkeep';
import { addUsage, noUsage, sourceShape, type LogSource } from './log-source.js';
import type { Metrics, ModelMetrics, ToolMetrics, TurnMetrics } from './metrics-types.js';
import type { Timeline, TimelineStep, TimelineTurn } from './timeline-types.js';
import { timelineOf } from './timeline.js';

const rate = <Name extends string>(name: Name, part: number, whole: number) =>
  (whole ? { [name]: part / whole } : {}) as Partial<Record<Name, number>>;
const cacheHits = (usage: Usage) => rate('cacheHitRate', usage.cachedTokens, usage.inputTokens);
const isReply = ({ model, finish }: TimelineStep) => model !== undefined && finish !== 'failed';

/**
 * Metrics of one session, of several, or of all in a harness's tenant with their children. A root's log holds the
 * steps and tokens of its children, and they count once. A child's calls and compactions count if it is given too.
 */
export async function metricsOf(
  sessions: LogSource | Iterable<LogSource> | AsyncIterable<LogSource> | Pick<Harness, 'listSessions' | 'session'>,
): Promise<Metrics> {
  const tally = new Tally();
  for await (const timeline of timelinesOf(sessions)) if (timeline.createdAt !== undefined) tally.add(timeline);
  return tally.result();
}

async function* timelinesOf(given: Parameters<typeof metricsOf>[0]): AsyncGenerator<Timeline> {
  const has = (key: PropertyKey) => typeof given === 'object' && given !== null && key in given;
  if (has('listSessions')) return yield* allIn(given as Harness);
  const many = has(Symbol.iterator) || has(Symbol.asyncIterator);
  for await (const session of many ? (given as AsyncIterable<LogSource>) : [given as LogSource]) {
    checkOptions(session, sourceShape, 'Each session of metricsOf');
    yield timelineOf(session, { rewound: true });
  }
}

async function* allIn(harness: Harness): AsyncGenerator<Timeline> {
  let cursor: string | undefined;
  do {
    const page = await harness.listSessions({ cursor });
    const ids = new Set(page.sessions.map(({ id }) => id));
    for (const id of ids) {
      const timeline = await timelineOf(harness.session(id), { rewound: true });
      for (const child of timeline.children) ids.add(child);
      yield timeline;
    }
    ({ cursor } = page);
  } while (cursor);
}

/** Keeps only the numbers of each timeline, so memory doesn't grow with the text of the logs. */
class Tally {
  readonly #sessions: (Pick<Timeline, 'sessionId' | 'rootId' | 'spent'> & { series: TurnMetrics[] })[] = [];
  readonly #tools = new Map<string, ToolMetrics>();
  readonly #models = new Map<string, ModelMetrics>();
  #failedRequests = 0;

  add({ sessionId, rootId, spent, turns }: Timeline): void {
    const own = turns.filter(({ inherited }) => !inherited);
    this.#sessions.push({ sessionId, rootId, spent, series: own.map((turn) => turnMetrics(sessionId, turn)) });
    for (const step of own.flatMap(({ steps }) => steps)) {
      if (step.model !== undefined) this.#addRequest(step.model, step);
      for (const { tool, status, ms = 0 } of step.calls) {
        if (status === 'running' || status === 'waiting') continue;
        const counts = this.#tools.get(tool) ?? { tool, calls: 0, ...NO_CALLS, ms: 0 };
        counts.calls++;
        counts[status]++;
        counts.ms += ms;
        this.#tools.set(tool, counts);
      }
    }
  }

  #addRequest(model: string, step: TimelineStep): void {
    const counts = this.#models.get(model) ?? { model, steps: 0, usage: noUsage(), ms: 0 };
    if (isReply(step)) counts.steps++;
    else this.#failedRequests++;
    addUsage(counts.usage, step.usage);
    counts.ms += step.ms ?? 0;
    this.#models.set(model, counts);
  }

  result(): Metrics {
    const all = this.#sessions;
    const ids = new Set<string | undefined>(all.map(({ sessionId }) => sessionId));
    const tops = all.filter(({ rootId }) => !ids.has(rootId));
    const series = tops.flatMap((session) => session.series).sort((a, b) => a.at - b.at);
    const usage = noUsage();
    for (const { spent } of tops) addUsage(usage, spent.usage);
    const turnsByStatus = { completed: 0, waiting: 0, running: 0, cancelled: 0, limit: 0, failed: 0 };
    for (const { status } of series) turnsByStatus[status]++;
    const tools = [...this.#tools.values()]
      .map((tool) => ({ ...tool, ...rate('successRate', tool.ok, tool.ok + tool.error + tool.unknown) }))
      .sort((a, b) => b.calls - a.calls);
    const models = [...this.#models.values()].sort((a, b) => b.steps - a.steps);
    const spent = all.map((session) => session.spent);
    return {
      sessions: tops.length,
      turns: series.length,
      turnsByStatus,
      steps: sum(
        tops.map((session) => session.spent),
        'steps',
      ),
      failedRequests: this.#failedRequests,
      stepsPerTurn: spreadOf(series),
      usage,
      ...cacheHits(usage),
      compactions: { prunes: sum(spent, 'prunes'), summaries: sum(spent, 'summaries') },
      time: {
        turnMs: sum(series, 'ms'),
        waitMs: sum(series, 'waitMs'),
        modelMs: sum(models, 'ms'),
        toolMs: sum(tools, 'ms'),
      },
      tools,
      models,
      series,
    };
  }
}

const NO_CALLS = { ok: 0, error: 0, denied: 0, cancelled: 0, unknown: 0 };

const sum = <Key extends string>(rows: Record<Key, number>[], key: Key) =>
  rows.reduce((total, row) => total + row[key], 0);

function spreadOf(series: TurnMetrics[]): Metrics['stepsPerTurn'] {
  const sorted = series.map(({ steps }) => steps).sort((a, b) => a - b);
  const rank = (share: number) => sorted[Math.ceil(share * sorted.length) - 1] ?? 0;
  return { mean: sum(series, 'steps') / (series.length || 1), median: rank(0.5), p95: rank(0.95), max: rank(1) };
}

function turnMetrics(sessionId: string, turn: TimelineTurn): TurnMetrics {
  const { turnId, at, status, steps, childSteps, usage, ms, waitMs } = turn;
  const calls = steps.flatMap((step) => step.calls);
  return {
    ...{ sessionId, turnId, at, status, childSteps, usage, ms, waitMs },
    steps: steps.filter(isReply).length,
    calls: calls.length,
    failedCalls: calls.filter((call) => call.status === 'error' || call.status === 'unknown').length,
    compactions: turn.compactions.length,
    ...cacheHits(usage),
  };
}
