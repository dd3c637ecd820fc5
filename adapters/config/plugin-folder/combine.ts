import { createToolRegistry, type Hooks, type Plugin, type Role, type ToolRegistry, type Tools } from 'turnkeep';

type Said = Record<string, unknown> | undefined;
type AnyHook = (event: object) => Said | Promise<Said>;

/** One plugin made of several, whose tools have different names. They share its state. */
export function combine(name: string, parts: Plugin[]): Plugin {
  return {
    name,
    async roles(scope) {
      const all: Record<string, Role> = {};
      for (const { roles } of parts) Object.assign(all, typeof roles === 'function' ? await roles(scope) : roles);
      return all;
    },
    async tools(scope) {
      return joinTools(
        await Promise.all(parts.map(async ({ tools = {} }) => (typeof tools === 'function' ? tools(scope) : tools))),
      );
    },
    async prompt(scope) {
      const sections = await Promise.all(
        parts.map(async ({ prompt }) => (typeof prompt === 'function' ? prompt(scope) : prompt)),
      );
      return sections.filter(Boolean).join('\n\n');
    },
    hooks: joinHooks(parts.flatMap(({ hooks }) => hooks ?? [])),
    commands: Object.fromEntries(parts.flatMap(({ commands = {} }) => Object.entries(commands))),
  };
}

/** A registry that follows its sources, and gives the same object until one of them changes. */
function joinTools(sources: (Tools | ToolRegistry)[]): ToolRegistry {
  let seen: Tools[] = [];
  let all: Tools = {};
  const list = () => {
    const now = sources.map((source) => (typeof source.list === 'function' ? source.list() : (source as Tools)));
    if (now.some((tools, index) => tools !== seen[index])) all = Object.assign({}, ...now) as Tools;
    seen = now;
    return all;
  };
  return { ...createToolRegistry(), list };
}

/** Hooks of one name run in order, up to a denial. Their notes add up. */
function joinHooks(all: Hooks[]): Hooks {
  const chain =
    (hooks: AnyHook[]): AnyHook =>
    async (event) => {
      let result: Said;
      for (const hook of hooks) {
        const said = await hook(event);
        if (said?.deny !== undefined) return said;
        const note = [result?.note, said?.note].filter((text) => typeof text === 'string' && text).join('\n\n');
        if (said) result = { ...result, ...said, ...(note && { note }) };
      }
      return result;
    };
  const names = new Set(all.flatMap((hooks) => Object.keys(hooks) as (keyof Hooks)[]));
  return Object.fromEntries(
    [...names].map((name) => [name, chain(all.flatMap((hooks) => (hooks[name] as AnyHook | undefined) ?? []))]),
  );
}
