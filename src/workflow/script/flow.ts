import type TS from '@typescript/typescript6';
import type { FlowGraph, FlowNode } from '../types.js';

/** A call of `ask` or `tool` in a script. */
export type Site = Pick<FlowNode, 'kind' | 'line'>;

/** A point in the script: the nodes that have been awaited last, and those that have started since. */
interface Flow {
  after: string[];
  open: string[];
}

const MAX_INLINED = 500;

/** Follows a script in the order in which it runs. A node depends on whatever was awaited last before it. */
export function flowOf(
  ts: typeof TS,
  checker: TS.TypeChecker,
  source: TS.SourceFile,
  sites: Map<TS.Node, Site>,
): FlowGraph {
  const nodes = new Map<TS.Node, FlowNode>();
  const edges = new Map<string, [string, string]>();
  const entered = new Set<TS.Node>();
  let inlined = 0;
  const link = (from: string[], to: string) => from.forEach((id) => edges.set(`${id} ${to}`, [id, to]));
  const awaited = ({ after, open }: Flow): Flow => ({ after: open.length ? open : after, open: [] });
  const merge = (...flows: Flow[]): Flow => ({
    after: [...new Set(flows.flatMap(({ after }) => after))],
    open: [...new Set(flows.flatMap(({ open }) => open))],
  });

  /** What a name stands for, if the script declares it. */
  function valueOf(node: TS.Node): TS.Node {
    const declaration = ts.isIdentifier(node) ? checker.getSymbolAtLocation(node)?.valueDeclaration : undefined;
    if (declaration?.getSourceFile() !== source) return node;
    return ts.isVariableDeclaration(declaration)
      ? (declaration.initializer ?? node)
      : ts.isFunctionDeclaration(declaration)
        ? declaration
        : node;
  }

  function labelOf({ expression, arguments: given }: TS.CallExpression, { kind }: Site): string {
    const agent = ts.isPropertyAccessExpression(expression) ? valueOf(expression.expression) : expression;
    const name = valueOf(
      (kind === 'tool' ? given[0] : ts.isCallExpression(agent) ? agent.arguments[0] : undefined) ?? agent,
    );
    return (ts.isStringLiteralLike(name) ? name.text : name.getText()).replace(/\s+/g, ' ').slice(0, 60);
  }

  /** A function runs beside its caller, which gets to its last nodes by awaiting it. */
  function enter(target: TS.Node, flow: Flow, repeats: boolean, exits: string[] = []): Flow {
    const body = ts.isFunctionLike(target) && (target as TS.FunctionLikeDeclaration).body;
    if (!body || entered.has(target) || ++inlined > MAX_INLINED) return flow;
    entered.add(target);
    const last = [...awaited(visit(body, { after: flow.after, open: [] }, repeats, exits)).after, ...exits];
    entered.delete(target);
    return merge(flow, { after: [], open: last.filter((id) => !flow.after.includes(id)) });
  }

  function visit(node: TS.Node | undefined, flow: Flow, repeats: boolean, exits: string[]): Flow {
    if (!node || ts.isFunctionLike(node)) return flow;
    const into = (child: TS.Node | undefined, from: Flow) => visit(child, from, repeats, exits);
    if (ts.isIfStatement(node) || ts.isConditionalExpression(node)) {
      const [condition, ...branches] = ts.isIfStatement(node)
        ? [node.expression, node.thenStatement, node.elseStatement]
        : [node.condition, node.whenTrue, node.whenFalse];
      const before = into(condition, flow);
      return merge(...branches.map((branch) => into(branch, before)));
    }
    const loops = ts.isIterationStatement(node, false);
    const inner = (from: Flow) => (
      ts.forEachChild(
        node,
        (child) => void (from = visit(child, from, repeats || (loops && child === node.statement), exits)),
      ),
      from
    );
    flow = inner(flow);
    if (ts.isAwaitExpression(node)) return awaited(flow);
    if (ts.isReturnStatement(node)) return (exits.push(...awaited(flow).after), { after: [], open: [] });
    if (!ts.isCallExpression(node)) return flow;
    const site = sites.get(node);
    if (!site) {
      const chains =
        ts.isPropertyAccessExpression(node.expression) && /^(then|catch|finally)$/.test(node.expression.name.text);
      return node.arguments.reduce(
        (from, argument) => enter(valueOf(argument), chains ? awaited(from) : from, repeats || !chains),
        enter(valueOf(node.expression), flow, repeats),
      );
    }
    const { id } =
      nodes.get(node) ??
      nodes.set(node, { id: `n${nodes.size + 1}`, ...site, label: labelOf(node, site), repeats }).get(node)!;
    link(flow.after, id);
    return merge(flow, { after: [], open: [id] });
  }

  const main = (function find(node: TS.Node): TS.Node | undefined {
    return ts.isFunctionLike(node) ? node : ts.forEachChild(node, find);
  })(source);
  link(awaited(enter(main ?? source, { after: ['start'], open: [] }, false)).after, 'end');
  // An approver must see every site, also one that is reached in a way that this walk doesn't follow.
  for (const [call, site] of sites)
    if (!nodes.has(call))
      nodes.set(call, {
        id: `n${nodes.size + 1}`,
        ...site,
        label: labelOf(call as TS.CallExpression, site),
        repeats: true,
      });
  return { nodes: [...nodes.values()], edges: [...edges.values()] };
}

export function toMermaid({ nodes, edges }: FlowGraph): string {
  const escape = (text: string) =>
    text.replace(/[^\p{L}\p{N} _.,/-]/gu, (character) => `#${character.codePointAt(0)};`);
  // `end` is a keyword of Mermaid.
  const name = (id: string) => (id === 'end' ? 'finish' : id);
  return [
    'flowchart TD',
    '  start([start])',
    ...nodes.map(
      ({ id, kind, label, line, repeats }) =>
        `  ${id}${repeats ? '[[' : '['}"${kind} ${escape(label)}, line ${line}"${repeats ? ']]' : ']'}`,
    ),
    '  finish([finish])',
    ...edges.map(([from, to]) => `  ${from} --> ${name(to)}`),
  ].join('\n');
}
