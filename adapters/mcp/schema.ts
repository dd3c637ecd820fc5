type Node = Record<string, unknown>;

export const isNode = (value: unknown): value is Node => typeof value === 'object' && !!value && !Array.isArray(value);

const UNIONS = ['anyOf', 'oneOf', 'allOf'];
const SCHEMA_MAPS = ['properties', 'patternProperties', '$defs', 'definitions'];
const SCHEMA_FIELDS = [...UNIONS, 'items', 'prefixItems', 'additionalProperties', 'not', 'if', 'then', 'else'];
const TYPES: unknown[] = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'];

/** A server's input schema in a form that providers take. It only loosens, as the server checks input too. */
export function adaptSchema(given: unknown): Node {
  const root = structuredClone(given ?? {});
  if (!isNode(root) || (root.type ?? 'object') !== 'object') throw new Error("its inputSchema isn't of an object");
  root.type = 'object';
  const branches = UNIONS.flatMap((keyword) => root[keyword] ?? []).filter(isNode);
  for (const keyword of UNIONS) delete root[keyword];
  const fields = branches.flatMap((branch) => {
    const { properties } = (typeof branch.$ref === 'string' ? resolve(root, branch.$ref) : branch) as Node;
    return Object.entries(isNode(properties) ? properties : {});
  });
  const merged = [...Map.groupBy(fields, ([name]) => name)].map(([name, forms]): [string, unknown] => [
    name,
    forms.length > 1 ? { anyOf: forms.map(([, form]) => form) } : forms[0]![1],
  ]);
  root.properties = { ...Object.fromEntries(merged), ...(isNode(root.properties) && root.properties) };
  repair(root, root);
  return root;
}

function repair(node: unknown, root: Node): void {
  if (!isNode(node)) return;
  if (typeof node.$ref === 'string') resolve(root, node.$ref);
  if (![node.type ?? []].flat().every((type) => TYPES.includes(type))) delete node.type;
  if (!Array.isArray(node.required)) delete node.required;
  if (typeof node.pattern === 'string' && !isPattern(node.pattern)) delete node.pattern;
  if (node.type === 'array') node.items ??= {};
  for (const keyword of SCHEMA_FIELDS) for (const inner of [node[keyword]].flat()) repair(inner, root);
  for (const keyword of SCHEMA_MAPS) for (const inner of Object.values(node[keyword] ?? {})) repair(inner, root);
}

function resolve(root: Node, reference: string): unknown {
  const [start, ...path] = decodeURIComponent(reference).split('/');
  const target = path.reduce<unknown>(
    (node, key) => (node as Node | undefined)?.[key.replaceAll('~1', '/').replaceAll('~0', '~')],
    start === '#' ? root : undefined,
  );
  if (target === undefined) throw new Error(`its inputSchema refers to ${reference}, which it doesn't hold`);
  return target;
}

function isPattern(pattern: string): boolean {
  try {
    return !!new RegExp(pattern, 'u');
  } catch {
    return false;
  }
}
