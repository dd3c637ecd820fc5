import type { FlowGraph, FlowNode } from 'turnkeep';
import type { Activity, Tally } from './run-tracker.js';

export interface RunNode extends Tally {
  id: string;
  kind: string;
  label: string;
  line?: number;
  repeats: boolean;
}

/** A flow graph with progress. Its nodes are in the order in which they first run. */
export interface RunGraph extends Pick<FlowGraph, 'edges'> {
  nodes: RunNode[];
}

const STATES = ['done', 'failed', 'running'] as const;
const total = ({ running, done, failed }: Tally) => running + done + failed;

/** A defined workflow is the host's own code, so its graph is the order in which its nodes were seen to run. */
export function graphOfActivities(activities: Activity[]): RunGraph {
  const awaited = new Set(activities.flatMap(({ after }) => after));
  return {
    nodes: activities.map(({ after: _, ...node }, place) => ({ ...node, id: `n${place}`, repeats: total(node) > 1 })),
    edges: activities.flatMap(({ after }, place) => {
      const sources = after.length ? after.map((other) => `n${other}`) : ['start'];
      const edges = sources.map((source): [string, string] => [source, `n${place}`]);
      return awaited.has(place) ? edges : [...edges, [`n${place}`, 'end']];
    }),
  };
}

/**
 * Puts what has run on the places of a script. Events have a name and no line, so a name goes to the places that spell
 * it, and any other to the places that compute theirs, in the order of both.
 */
export function graphOfScript({ nodes: places, edges }: FlowGraph, script: string, activities: Activity[] = []) {
  const nodes: RunNode[] = places.map((place) => ({ ...place, running: 0, done: 0, failed: 0 }));
  const isSpelled = ({ label }: Pick<FlowNode, 'label'>) => [...`'"\``].some((q) => script.includes(q + label + q));
  const waves = new Map<string, string[]>();
  for (const activity of activities) {
    const ofKind = nodes.filter(({ kind }) => kind === activity.kind);
    const named = ofKind.filter(({ label }) => label === activity.label);
    const computed = ofKind.filter((node) => !isSpelled(node));
    if (named.length) spread(activity, named);
    else if (computed.length) {
      // Those that start after the same nodes come from the same place.
      const seen = [...new Set([...(waves.get(activity.kind) ?? []), activity.after.join()])];
      waves.set(activity.kind, seen);
      spread(activity, computed.slice(Math.min(seen.indexOf(activity.after.join()), computed.length - 1)));
    }
  }
  return { nodes, edges } satisfies RunGraph;
}

/** A place that doesn't repeat takes one node, and the last takes what is left. */
function spread(tally: Tally, places: RunNode[]): void {
  for (const state of STATES) {
    let left = tally[state];
    for (const place of places) {
      const taken = place.repeats || place === places.at(-1) ? left : Math.min(left, Number(!total(place)));
      place[state] += taken;
      left -= taken;
    }
  }
}
