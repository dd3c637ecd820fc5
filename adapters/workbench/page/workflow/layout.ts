import type { RunGraph } from '../../run-graph.js';

export const NODE = { width: 176, height: 56 };
export const END_RADIUS = 7;
const [GAP_X, GAP_Y, MARGIN] = [56, 20, 16];

/** A node's left edge, its middle height and its width. */
export interface Box {
  x: number;
  y: number;
  width: number;
}

/** Puts each node one column to the right of all that it waits for. An edge that leads back is a loop's. */
export function layOut({ nodes, edges }: RunGraph) {
  const columnOf = new Map([['start', 0]]);
  const columns = [['start']];
  for (const { id } of nodes) {
    const sources = edges.flatMap(([from, to]) => (to === id ? (columnOf.get(from) ?? []) : []));
    const column = Math.max(0, ...sources) + 1;
    columnOf.set(id, column);
    (columns[column] ??= []).push(id);
  }
  columns.push(['end']);

  const pitch = NODE.height + GAP_Y;
  const height = Math.max(...columns.map(({ length }) => length)) * pitch + 2 * MARGIN;
  const boxes = new Map<string, Box>();
  let x = MARGIN;
  for (const ids of columns) {
    const width = ids === columns[0] || ids === columns.at(-1) ? 2 * END_RADIUS : NODE.width;
    ids.forEach((id, row) => boxes.set(id, { x, width, y: height / 2 + (row - (ids.length - 1) / 2) * pitch }));
    x += width + GAP_X;
  }
  return { boxes, height, width: x - GAP_X + MARGIN };
}

/** An edge to the next column is a gentle curve. Any other arches, so that it isn't hidden behind nodes. */
export function pathOf(from: Box, to: Box): string {
  const start = from.x + from.width;
  if (to.x > start && to.x - start <= GAP_X)
    return `M${start} ${from.y} C${start + GAP_X / 2} ${from.y} ${to.x - GAP_X / 2} ${to.y} ${to.x} ${to.y}`;
  const arch = Math.min(from.y, to.y) - NODE.height - GAP_Y / 2;
  return `M${start} ${from.y} C${start + GAP_X} ${arch} ${to.x - GAP_X} ${arch} ${to.x} ${to.y}`;
}
