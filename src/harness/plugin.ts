import type { LanguageModel } from 'ai';
import type { Awaitable, Json } from '../common/json.js';
import { checkOptions, nameShape, shapes, type Shape } from '../common/shape.js';
import { modelShape } from '../model/target.js';
import { rulesShape } from '../permissions/rule-policy.js';
import { HOOK_NAMES, type Hooks } from '../session/hooks.js';
import type { PluginState, Scope } from '../session/scope.js';
import type { ChildAgent } from '../session/types.js';
import type { ToolRegistry } from '../tools/registry.js';
import type { Tools } from '../tools/tool.js';

/** A kind of child session. */
export interface Role extends Omit<ChildAgent, 'role'> {
  /** Tells a model when to choose it. A role whose description is empty is offered to none. */
  description: string;
  /** Default: the parent's model. */
  model?: LanguageModel;
}

/** What a plugin gets when a turn starts or resumes. `window` is the model's, for keeping its parts in proportion. */
export type SetupScope<Context = unknown> = Scope<Context> & { window: number; roles: ReadonlyMap<string, Role> };

/** A feature that a host adds as a whole. Built-in plugins use nothing but this interface. */
export interface Plugin<Context = unknown> {
  /** Unique in a session. It also names the plugin's stored state, so keep it stable. */
  name: string;
  /** A function is called whenever a turn starts or resumes. */
  tools?:
    | Tools<Context>
    | ToolRegistry<Context>
    | ((scope: SetupScope<Context>) => Awaitable<Tools<Context> | ToolRegistry<Context>>);
  hooks?: Hooks<Context>;
  /** A section of the instructions. A change empties the provider's cache, so send what varies as a note. */
  prompt?: string | ((scope: SetupScope<Context>) => Awaitable<string | undefined>);
  /** Run by `session.command('<name>.<command>', input)`. Input comes from the host unchecked. */
  commands?: Record<string, (input: never, scope: Scope<Context>) => unknown>;
  /** Its part of `session.view()`. */
  view?: (state: Pick<PluginState, 'get' | 'keys'>) => Json | undefined;
  /** Roles that child sessions can take. */
  roles?: Record<string, Role> | ((scope: Scope<Context>) => Awaitable<Record<string, Role>>);
  /** The local files and folders that it was read from. They decide what the agent may do, so file tools ask first. */
  configPaths?: string[];
  /** Called once, when the harness closes. The harness keeps every plugin that has this until then. */
  close?: () => Awaitable<unknown>;
}

export const hooksShape: Shape = shapes.object(Object.fromEntries(HOOK_NAMES.map((name) => [name, shapes.function])));

export const toolsShape: Shape = shapes.orFunction(
  shapes.orImplementation('list', { ...shapes.map(shapes.any), title: 'an object of tools by name' }),
);

/** The shape of a {@link Role}. */
export const roleShape: Shape = shapes.object(
  {
    description: shapes.string,
    instructions: shapes.string,
    model: modelShape,
    tools: shapes.list(shapes.string),
    permissions: rulesShape,
  },
  'description',
);

export const pluginShape: Shape = shapes.object(
  {
    name: nameShape,
    tools: toolsShape,
    hooks: hooksShape,
    prompt: shapes.orFunction(shapes.string),
    commands: shapes.map(shapes.function),
    view: shapes.function,
    roles: shapes.orFunction(shapes.map(roleShape)),
    configPaths: shapes.list(shapes.string),
    close: shapes.function,
  },
  'name',
);

/** Declares a plugin. A misspelt field or hook throws. */
export function definePlugin<Context = unknown>(plugin: Plugin<Context>): Plugin<Context> {
  checkOptions(plugin, pluginShape, 'definePlugin');
  return plugin;
}
