import type { Tool } from './tool.js';
import type { ReadyTool } from './toolset.js';

export const SEARCH_TOOLS = 'search_tools';
/** The state key of the held-back tools that a session has loaded, oldest first. */
export const LOADED = 'loaded tools';

const MAX_FOUND = 5;
const MAX_LOADED = 30;
const MAX_GROUPS = 30;

const wordsOf = (text: string) =>
  (
    text
      .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
      .toLowerCase()
      .match(/\p{Ideographic}|[\p{L}\p{N}]+/gu) ?? []
  ).map((word) => word.replace(/(?<=...)s$/, ''));

const descriptionOf = ({ spec }: ReadyTool) => (spec.type === 'function' && spec.description) || '';

/** The one tool that stands in for those whose definitions are held back. */
export function searchTool(held: ReadyTool[]): Tool {
  const groups = [...Map.groupBy(held, ({ name }) => /^.*__|^[^_]*_?/.exec(name)![0])].sort(
    (a, b) => b[1].length - a[1].length,
  );
  const overview = groups.slice(0, MAX_GROUPS).map(([prefix, { length }]) => `${prefix}* (${length})`);
  return {
    description: `Finds tools that you have but can't see yet, and makes the best ${MAX_FOUND} callable from your next step on. Search before you conclude that you lack a tool. There are ${held.length}: ${overview.join(', ')}.`,
    inputSchema: {
      type: 'object',
      properties: {
        query: { type: 'string', minLength: 1, description: "A few words on what you need to do, or a tool's name." },
      },
      required: ['query'],
    },
    effect: 'read',
    execute({ query }: { query: string }, { state }) {
      const found = rank(held, query).slice(0, MAX_FOUND);
      if (!found.length) return 'No tool matches. Try other words, or the name of the system that it would belong to.';
      const names = found.map(({ name }) => name);
      state.update<string[]>(LOADED, (loaded = []) =>
        [...loaded.filter((name) => !names.includes(name)), ...names].slice(-MAX_LOADED),
      );
      return `You can now call:\n${found.map((tool) => `- ${tool.name}: ${descriptionOf(tool).slice(0, 160)}`).join('\n')}`;
    },
  };
}

/** Rare words count for more than common ones, and a word in the name for more than one in the description. */
function rank(tools: ReadyTool[], query: string): ReadyTool[] {
  const indexed = tools.map((tool) => ({
    tool,
    name: new Set(wordsOf(tool.name)),
    text: new Set(wordsOf(descriptionOf(tool))),
    score: 0,
  }));
  for (const word of new Set(wordsOf(query).slice(0, 50))) {
    const having = indexed.filter(({ name, text }) => name.has(word) || text.has(word));
    for (const entry of having)
      entry.score += Math.log(1 + tools.length / having.length) * (entry.name.has(word) ? 2 : 1);
  }
  const named = new Set(query.split(/[^\w-]+/));
  for (const entry of indexed) if (named.has(entry.tool.name)) entry.score += 1000;
  return indexed
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ tool }) => tool);
}
