import type { SyntaxNode } from 'unbash';

/** Whether setting this variable can't change how programs run. Those that can are upper case, or hold `_`. */
export const isPlainVariable = (name: string): boolean => /^[a-z][a-z\d]*$/.test(name);

/** Whether bash evaluates a value here as code. In arithmetic, a variable that holds `a[$(command)]` runs it. */
export function hidesEffects(node: SyntaxNode): boolean {
  switch (node.type) {
    case 'ArithmeticWord':
      return !/^\d+$/.test(node.value);
    case 'ArithmeticCommandExpansion':
      return true;
    case 'ArithmeticExpansion':
    case 'ArithmeticCommand':
      return !node.expression;
    case 'CommandExpansion':
    case 'ProcessSubstitution':
      return !node.script;
    case 'Assignment':
      return !!node.index && !/^\d+$/.test(node.index.text);
    case 'TestUnary':
      return node.operator === '-v';
    case 'TestBinary':
      return (
        /^-(eq|ne|[lg][te])$/.test(node.operator) &&
        ![node.left, node.right].every(({ text }) => /^(\d+|\$[?#])$/.test(text))
      );
    case 'ParameterExpansion':
      return (
        node.prefix === '!' ||
        (!!node.index && !/^(\d+|[@*])$/.test(node.index.text)) ||
        /^(Transform|Unknown)$/.test(node.operation?.type ?? '') ||
        (node.operation?.type === 'Slice' && !/^\$\{\w+[\d: -]+\}$/.test(node.text)) ||
        !!node.operation?.operator.endsWith('=')
      );
    default:
      return false;
  }
}
