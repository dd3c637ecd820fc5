import { HarnessError } from '../common/harness-error.js';
import { checkOptions } from '../common/shape.js';
import { narrow, type PermissionPolicy } from '../permissions/policy.js';
import { createPermissionPolicy } from '../permissions/rule-policy.js';
import { matchesWildcard } from '../permissions/rule.js';
import { HOST, type Scope } from '../session/scope.js';
import type { ChildAgent, PermissionRules, SessionInfo } from '../session/types.js';
import { checkTools, isRegistry, type ToolRegistry } from '../tools/registry.js';
import type { Tools } from '../tools/tool.js';
import { traitsOf } from '../tools/toolset.js';
import type { Agent, WindowOf } from '../turn/host.js';
import { optionsShape, type HarnessOptions } from './options.js';
import type { Plugin, Role, SetupScope } from './plugin.js';

/** The roles that need no plugin. */
const BUILT_IN_ROLES: Readonly<Record<'general' | 'explore', Role>> = {
  general: { description: 'Does any task, with the same tools and rules as you.' },
  explore: { description: 'Searches and reads, and can change nothing.', permissions: { mode: 'plan' } },
};

type PerSessionOption = 'model' | 'instructions' | 'tools' | 'plugins' | 'permissions';
type Resolved<Name extends PerSessionOption> = Exclude<HarnessOptions[Name], (session: SessionInfo) => unknown>;

/** Turns the harness's options into the agent of one session. */
export class AgentResolver {
  /** The plugins to close with the harness. */
  readonly closable = new Set<Plugin>();
  /** Plugins added while running, by name. */
  readonly added = new Map<string, Plugin>();
  readonly #options: HarnessOptions;
  readonly #policy: PermissionPolicy | undefined;

  constructor(options: HarnessOptions) {
    this.#options = options;
    const { permissions, tools, plugins } = options;
    if (typeof permissions !== 'function') this.#policy = policyOf(permissions);
    if (Array.isArray(plugins)) this.#adopt(plugins);
    if (!tools || typeof tools === 'function') return;
    const listed = registryOf(tools).list();
    checkTools(listed);
    // Plugins may add tools, so warnings wait for the first turn.
    if (!plugins) this.#policy?.check?.(new Map(Object.entries(listed).map(([name, tool]) => [name, traitsOf(tool)])));
  }

  async plugins(session: SessionInfo): Promise<Plugin[]> {
    return this.#adopt([...((await this.#option('plugins', session)) ?? []), ...this.added.values()]);
  }

  /** Whether a plugin that was added while running has this tool. */
  hasAdded(tool: string): boolean {
    return [...this.added.values()].some(
      ({ tools }) => typeof tools === 'object' && Object.hasOwn(registryOf(tools).list(), tool),
    );
  }

  /** `lineage` narrows the agent, for a child session. */
  async resolve(scopeOf: (plugin: string) => Scope, windowOf: WindowOf, lineage: ChildAgent[] = []): Promise<Agent> {
    const { session } = scopeOf(HOST);
    const { fallbackModels = [], hooks } = this.#options;
    const plugins = await this.plugins(session);
    const tools = await this.#option('tools', session);
    const roles = await rolesOf(plugins, scopeOf);
    const generations = lineage.map((child) => [roleOf(child, roles), child].filter((layer) => layer !== undefined));
    const layers: Omit<Role, 'description'>[] = generations.flat();
    const model = layers.findLast((layer) => layer.model)?.model ?? (await this.#option('model', session));
    const window = plugins.length ? await windowOf(model) : 0;
    const parts = await Promise.all(
      plugins.map((plugin) => resolvePlugin(plugin, { ...scopeOf(plugin.name), window, roles })),
    );
    const own = (generations.at(-1) ?? []).map((layer) => layer.instructions);
    const sections = [await this.#option('instructions', session), ...parts.map(({ prompt }) => prompt), ...own];
    return {
      models: [model, ...fallbackModels],
      instructions: sections
        .filter((section) => section?.trim())
        .join('\n\n')
        .toWellFormed(),
      toolSources: [
        { plugin: HOST, registry: registryOf(typeof this.#options.tools === 'function' ? snapshot(tools) : tools) },
        ...parts,
      ],
      offers: !layers.length
        ? offersAll
        : (name) =>
            layers.every(({ tools: allowed }) => allowed?.some((pattern) => matchesWildcard(pattern, name)) ?? true),
      policy: layers.reduce(
        // A child's rules only narrow, so where they are silent they allow.
        (outer, { permissions }) =>
          permissions
            ? narrow(outer, createPermissionPolicy({ ...permissions, mode: permissions.mode ?? 'trust' }))
            : outer,
        this.#policy ?? policyOf(await this.#option('permissions', session)),
      ),
      hooks: [...plugins, { name: HOST, hooks }].flatMap(({ name, hooks }) => (hooks ? [{ plugin: name, hooks }] : [])),
      configPaths: plugins.flatMap(({ configPaths = [] }) => configPaths),
    };
  }

  /** A child session gets the options of its root. */
  async #option<Name extends PerSessionOption>(
    name: Name,
    { id, rootId = id, tenant, context }: SessionInfo,
  ): Promise<Resolved<Name>> {
    const option: unknown = this.#options[name];
    if (typeof option !== 'function') return option as Resolved<Name>;
    const value = (await option({ id: rootId, tenant, context })) as Resolved<Name>;
    // Rules that went missing by mistake must not become the default rules.
    if (value !== undefined || name === 'model' || name === 'permissions')
      checkOptions(value, optionsShape.properties![name]!, `The result of ${name}()`);
    return value;
  }

  #adopt(plugins: Plugin[]): Plugin[] {
    const names = new Set([HOST, 'turnkeep']);
    for (const plugin of plugins) {
      if (names.has(plugin.name))
        throw new HarnessError(
          'invalid_options',
          `plugins: the name "${plugin.name}" is taken. Each plugin needs its own.`,
        );
      names.add(plugin.name);
      if (plugin.close) this.closable.add(plugin);
    }
    return plugins;
  }
}

const policyOf = (permissions: PermissionRules | PermissionPolicy = {}) =>
  'decide' in permissions ? permissions : createPermissionPolicy(permissions);

const NO_TOOLS: Tools = {};
const offersAll = () => true;

/** A function may change the object that it gave last time, and an unchanged object counts as unchanged tools. */
const snapshot = (tools: Tools | ToolRegistry | undefined) => (!tools || isRegistry(tools) ? tools : { ...tools });

const registryOf = (tools: Tools | ToolRegistry = NO_TOOLS): Pick<ToolRegistry, 'list'> =>
  isRegistry(tools) ? tools : { list: () => tools };

async function resolvePlugin({ name, tools, prompt }: Plugin, scope: SetupScope) {
  return {
    plugin: name,
    registry: registryOf(typeof tools === 'function' ? snapshot(await tools(scope)) : tools),
    prompt: typeof prompt === 'function' ? await prompt(scope) : prompt,
  };
}

async function rolesOf(plugins: Plugin[], scopeOf: (plugin: string) => Scope): Promise<Map<string, Role>> {
  const all = new Map<string, Role>(Object.entries(BUILT_IN_ROLES));
  for (const { name, roles } of plugins) {
    for (const entry of Object.entries((typeof roles === 'function' ? await roles(scopeOf(name)) : roles) ?? {}))
      all.set(...entry);
  }
  return all;
}

function roleOf({ role }: ChildAgent, roles: Map<string, Role>): Role | undefined {
  if (role === undefined) return undefined;
  if (roles.has(role)) return roles.get(role);
  throw new HarnessError(
    'invalid_options',
    `There is no role "${role}". The roles are: ${[...roles.keys()].join(', ')}.`,
  );
}
