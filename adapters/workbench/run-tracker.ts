import type { Harness } from 'turnkeep';

const MAX_RUNS = 500;
const MAX_NAMES = 200;

/** How many of a run's nodes stand where. */
export type Tally = Record<'running' | 'done' | 'failed', number>;

/** The nodes of a run that have one kind and one name. */
export interface Activity extends Tally {
  kind: string;
  label: string;
  /** The places, in the run's list, of those that had just settled when the first of these started. */
  after: number[];
}

interface Tracked {
  activities: Activity[];
  settled: Set<number>;
  /** Whether a node has started since the last one settled. */
  moved: boolean;
}

/** The tools in which a workflow runs: a model's script, a host's script, or a defined workflow. */
export const isWorkflowTool = (tool: string): boolean => /^(run_workflow$|workflow$|workflow_)/.test(tool);

const keyOf = (sessionId: string, callId: string) => `${sessionId}\n${callId}`;

/** Follows the nodes of the latest runs in this process. A log has their number, and only events have their names. */
export class RunTracker {
  readonly #runs = new Map<string, Tracked>();

  /** Returns the function that stops it. */
  follow(harness: Harness): () => void {
    const confined = isConfined(harness);
    const stops = [
      harness.on('tool.started', ({ tenant, sessionId, callId, tool }) => {
        if ((confined || !tenant) && isWorkflowTool(tool)) this.#enter(keyOf(sessionId, callId));
      }),
      harness.on('tool.progress', ({ tenant, sessionId, callId, data }) => {
        const run = (confined || !tenant) && this.#runs.get(keyOf(sessionId, callId));
        if (run) record(run, Object(data) as Record<string, unknown>);
      }),
    ];
    return () => stops.forEach((stop) => stop());
  }

  activitiesOf(sessionId: string, callId: string): Activity[] | undefined {
    return this.#runs.get(keyOf(sessionId, callId))?.activities;
  }

  /** After a wait, a run starts its open nodes again. */
  #enter(key: string): void {
    const run = this.#runs.get(key) ?? { activities: [], settled: new Set(), moved: false };
    for (const activity of run.activities) activity.running = 0;
    this.#runs.set(key, run);
    if (this.#runs.size > MAX_RUNS) this.#runs.delete(this.#runs.keys().next().value!);
  }
}

/** A harness that isn't confined to a tenant has the events of all, and the sessions of the default one only. */
function isConfined(harness: Harness): boolean {
  try {
    return !(harness.tenant('one') && harness.tenant('another'));
  } catch {
    return true;
  }
}

function record(run: Tracked, { kind, label, status }: Record<string, unknown>): void {
  if (typeof kind !== 'string' || typeof label !== 'string') return;
  const { activities, settled } = run;
  let place = activities.findIndex((activity) => activity.kind === kind && activity.label === label);
  if (place < 0 && activities.length === MAX_NAMES) return;
  if (place < 0) place = activities.push({ kind, label, running: 0, done: 0, failed: 0, after: [...settled] }) - 1;
  const activity = activities[place]!;
  if (status === 'started') activity.running++;
  else {
    if (run.moved) settled.clear();
    settled.add(place);
    activity.running--;
    activity[status === 'failed' ? 'failed' : 'done']++;
  }
  run.moved = status === 'started';
}
