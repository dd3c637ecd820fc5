import type { RunGraph, RunNode } from '../../run-graph.js';
import { toneOf } from '../common/parts.js';
import { END_RADIUS, layOut, NODE, pathOf, type Box } from './layout.js';

const MAX_LABEL = 19;
/** A wide graph shrinks this far, and then scrolls. */
const MIN_SCALE = 0.7;

interface Watching {
  /** False where nobody saw which nodes ran. */
  tracked: boolean;
  /** What has become of the nodes that started and never settled. */
  unsettled: 'running' | 'waiting' | 'stopped';
}

export function Graph({ graph, ...watching }: Watching & { graph: RunGraph }) {
  const { boxes, width, height } = layOut(graph);
  return (
    <div class="graph">
      <svg
        width={width}
        style={{ minWidth: `${width * MIN_SCALE}px` }}
        viewBox={`0 0 ${width} ${height}`}
        role="list"
        aria-label="Workflow graph"
      >
        <marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="5" markerHeight="5" orient="auto">
          <path d="M0 0 8 4 0 8z" />
        </marker>
        {graph.edges.map(([from, to]) => (
          <path class="edge" d={pathOf(boxes.get(from)!, boxes.get(to)!)} marker-end="url(#arrow)" />
        ))}
        {['start', 'end'].map((id) => (
          <circle cx={boxes.get(id)!.x + END_RADIUS} cy={boxes.get(id)!.y} r={END_RADIUS} />
        ))}
        {graph.nodes.map((node) => (
          <Node key={node.id} node={node} box={boxes.get(node.id)!} {...watching} />
        ))}
      </svg>
    </div>
  );
}

function Node({ node, box, tracked, unsettled }: Watching & { node: RunNode; box: Box }) {
  const { label, kind, line, repeats } = node;
  const states = Object.entries({ [unsettled]: node.running, failed: node.failed, done: node.done }).filter(
    ([, count]) => count > 0,
  );
  const counts = states.map(([state, count]) => (repeats ? `${count} ${state}` : state)).join(', ');
  const progress = counts || (tracked ? 'not started' : `line ${line}`);
  const letters = [...label];
  return (
    <g
      class={`node ${toneOf(states[0]?.[0] ?? '')}`}
      role="listitem"
      aria-label={`${label}: ${progress}`}
      transform={`translate(${box.x} ${box.y - NODE.height / 2})`}
    >
      <title>{line ? `${label}, at line ${line}` : label}</title>
      {repeats && <rect {...NODE} x="4" y="4" rx="10" />}
      <rect {...NODE} rx="10" />
      <text x="14" y="24">
        {letters.length > MAX_LABEL ? `${letters.slice(0, MAX_LABEL - 1).join('')}…` : label}
      </text>
      <text x="14" y="42" class="state">
        {states.length > 1 ? progress : `${kind} · ${progress}`}
      </text>
    </g>
  );
}
