import { HarnessError } from '../common/harness-error.js';
import type { Rule } from '../session/types.js';

export interface ParsedRule {
  text: string;
  tool: string;
  pattern?: string;
  hint?: string;
}

export function parseRule(rule: Rule): ParsedRule {
  const { match: text, hint } = typeof rule === 'string' ? { match: rule, hint: undefined } : rule;
  const [, tool, pattern] = /^([\w*.-]+)\s*(?:\((.+)\))?$/s.exec(text.trim()) ?? [];
  // An MCP server's name alone stands for all its tools.
  if (tool)
    return { text, tool: /^mcp__(?!.*__)[\w-]+$/.test(tool) ? `${tool}__*` : tool, pattern: pattern?.trim(), hint };
  throw new HarnessError(
    'invalid_options',
    `The rule ${JSON.stringify(text)} must be a tool's name, or a name and a pattern: refund(eu-*).`,
  );
}

/** Matches text against a pattern in which `*` stands for anything. A trailing ` *` also matches nothing at all. */
export function matchesWildcard(pattern: string, text: string): boolean {
  if (!pattern.includes('*')) return pattern === text;
  if (pattern.endsWith(' *') && matchesWildcard(pattern.slice(0, -2), text)) return true;
  const pieces = pattern.split('*');
  const [first, last] = [pieces.shift()!, pieces.pop()!];
  if (!text.startsWith(first)) return false;
  let from = first.length;
  for (const piece of pieces) {
    from = text.indexOf(piece, from);
    if (from < 0) return false;
    from += piece.length;
  }
  return text.length - last.length >= from && text.endsWith(last);
}
