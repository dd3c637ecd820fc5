import { checkOptions, shapes, type Entry, type Input } from 'turnkeep';
import { addUsage, noUsage, sourceShape, type LogSource } from './log-source.js';
import type { Timeline } from './timeline-types.js';
import { TurnReader } from './turn-reader.js';

export interface TimelineOptions {
  /** Keeps the turns that a rewind has taken back, marked as `rewound`. */
  rewound?: boolean;
}

/** A session's turns, with each step's reply, decisions, results, tokens and time. */
export async function timelineOf(session: LogSource, options: TimelineOptions = {}): Promise<Timeline> {
  checkOptions(session, sourceShape, 'The first argument of timelineOf');
  checkOptions(options, shapes.object({ rewound: shapes.boolean }), 'timelineOf');
  const reader = new TimelineReader(session.id);
  for await (const entry of session.entries()) reader.read(entry);
  const { timeline } = reader;
  const turns = timeline.turns.filter(({ rewound }) => options.rewound || !rewound);
  // The round trip drops the fields that have no value.
  return JSON.parse(JSON.stringify({ ...timeline, turns })) as Timeline;
}

class TimelineReader {
  readonly timeline: Timeline;
  readonly #inputs = new Map<string, Input>();
  readonly #children = new Set<string>();
  #turn: TurnReader | undefined;
  /** A fork's copied entries hold no lease, and its own begin with one. */
  #inherited = false;

  constructor(sessionId: string) {
    const spent = { usage: noUsage(), steps: 0, prunes: 0, summaries: 0 };
    this.timeline = { sessionId, turns: [], children: [], spent };
  }

  read(entry: Entry): void {
    const { timeline } = this;
    if (entry.type.startsWith('lease.')) this.#inherited = false;
    if (!this.#inherited) this.#spend(entry);
    if (entry.type === 'session.created') {
      const { at: createdAt, lineage, forkOf } = entry;
      Object.assign(timeline, { createdAt, parentId: lineage?.parentId, rootId: lineage?.rootId, forkOf: forkOf?.id });
      this.#inherited = !!forkOf;
    } else if (entry.type === 'input.accepted') this.#inputs.set(entry.id, entry);
    else if (entry.type === 'child.created' && !this.#children.has(entry.id)) {
      this.#children.add(entry.id);
      timeline.children.push(entry.id);
    } else if (entry.type === 'session.rewound') {
      for (const turn of timeline.turns.slice(timeline.turns.findLastIndex(({ seq }) => seq <= entry.to) + 1))
        turn.rewound = true;
    } else if (entry.type === 'turn.started') {
      this.#turn = new TurnReader(entry, this.#inputs);
      if (this.#inherited) this.#turn.turn.inherited = true;
      timeline.turns.push(this.#turn.turn);
    }
    this.#turn?.read(entry);
    if (entry.type === 'turn.ended') this.#turn = undefined;
  }

  #spend(entry: Entry): void {
    const { spent } = this.timeline;
    if ('usage' in entry && entry.usage) addUsage(spent.usage, entry.usage);
    if (entry.type === 'step.replied') spent.steps++;
    else if (entry.type === 'usage.added') spent.steps += entry.steps;
    else if (entry.type === 'context.edited' && entry.edit.type !== 'strip')
      spent[entry.edit.type === 'prune' ? 'prunes' : 'summaries']++;
  }
}
