import type { RunGraph, RunNode } from '../../run-graph.js';
import { toneOf } from '../common/parts.js';
import { END_RADIUS, layOut, NODE, pathOf, type Box } from './layout.js';

const MAX_LABEL = 19;
const STATES = ['running', 'failed', 'done'] as const;

/** `tracked` is false where nobody saw which nodes ran. */
export function Graph({ graph, tracked }: { graph: RunGraph; tracked: boolean }) {
  const { boxes, width, height } = layOut(graph);
  return (
    <div class="graph">
      <svg width={width} height={height} viewBox={`0 0 ${width} ${height}`} role="list" aria-label="Workflow graph">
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
          <Node key={node.id} node={node} box={boxes.get(node.id)!} tracked={tracked} />
        ))}
      </svg>
    </div>
  );
}

function Node({ node, box, tracked }: { node: RunNode; box: Box; tracked: boolean }) {
  const { label, kind, line, repeats } = node;
  const states = STATES.filter((state) => node[state] > 0);
  const counts = states.map((state) => (repeats ? `${node[state]} ${state}` : state)).join(', ');
  const progress = counts || (tracked ? 'not started' : `line ${line}`);
  const tone = toneOf(states[0] === 'done' ? 'ok' : (states[0] ?? ''));
  const letters = [...label];
  return (
    <g
      class={`node ${tone}`}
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
        {kind} · {progress}
      </text>
    </g>
  );
}
