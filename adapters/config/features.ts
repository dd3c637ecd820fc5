import { resolve } from 'node:path';
import type { LanguageModel } from 'ai';
import { shapes, type Awaitable, type Plugin, type Shape } from 'turnkeep';
import type { SubagentsOptions } from 'turnkeep/agents';
import type { McpOptions } from 'turnkeep/mcp';
import type { SandboxOptions } from 'turnkeep/sandbox';
import type { ProjectInstructionsOptions, SkillsOptions } from 'turnkeep/skills';
import type { WorkspaceOptions } from 'turnkeep/workspace';
import { checkTransport } from '../mcp/settings.js';
import type { ConfigFile, KeyPath } from './config-file.js';
import { commandHooks, commandHooksShape } from './hooks/index.js';

/** What a section needs from the rest of the file. */
export interface Surroundings {
  file: ConfigFile;
  /** The workspace's root, else the file's folder. */
  root: string;
  hookEnv?: Record<string, string>;
  /** Those of `subagents.models`. */
  models: Record<string, LanguageModel>;
  model(name: unknown, key: KeyPath): Promise<LanguageModel>;
}

/** A section of the file that becomes a plugin. `create` gets a value that has the shape. */
interface Feature {
  shape: Shape;
  create(section: never, around: Surroundings): Awaitable<Plugin>;
}

/** The shape with these keys changed, and without those that take only functions. */
export function inFile(shape: Shape, changes: Record<string, Shape> = {}): Shape {
  const within = (inner: Shape) => inFile(inner);
  const { properties, anyOf, items, additionalProperties } = shape;
  const kept = Object.entries(properties ?? {}).filter(([, inner]) => inner.accepts !== shapes.function.accepts);
  return {
    ...shape,
    ...(shape.title?.includes('AI SDK language model') && { title: 'a model, as provider:id' }),
    ...(properties && {
      properties: { ...Object.fromEntries(kept.map(([key, inner]) => [key, within(inner)])), ...changes },
    }),
    ...(anyOf && { anyOf: anyOf.map(within) }),
    ...(items && { items: within(items) }),
    ...(additionalProperties && { additionalProperties: within(additionalProperties) }),
  };
}

const omit = (shape: Shape, ...keys: string[]): Record<string, Shape> =>
  Object.fromEntries(Object.entries(shape.properties!).filter(([key]) => !keys.includes(key)));

const orSwitch = (shape: Shape): Shape => ({ anyOf: [shape, shapes.boolean], title: 'its options, true or false' });

export async function mapValues<T, U>(values: Record<string, T> = {}, change: (value: T, name: string) => Promise<U>) {
  const entries = Object.entries(values).map(async ([name, value]) => [name, await change(value, name)] as const);
  return Object.fromEntries(await Promise.all(entries));
}

/** In the order of their plugins. Each loads its module when it is called. */
export const FEATURES: Record<string, () => Awaitable<Feature>> = {
  async workspace() {
    const { workspace, workspaceShape } = await import('turnkeep/workspace');
    const { sandbox: sandboxOf, sandboxShape } = await import('turnkeep/sandbox');
    type Section = Omit<WorkspaceOptions, 'root' | 'sandbox'> & { sandbox?: boolean | SandboxOptions };
    return {
      shape: inFile(workspaceShape, {
        root: { type: 'string', title: "a folder's path" },
        sandbox: orSwitch(sandboxShape),
      }),
      create: ({ sandbox, ...rest }: Section, { root }) =>
        workspace({
          ...rest,
          root,
          sandbox: sandbox ? sandboxOf(sandbox === true ? {} : sandbox) : undefined,
        }),
    };
  },
  async projectInstructions() {
    const { projectInstructions } = await import('turnkeep/skills');
    return {
      shape: orSwitch(shapes.object({ root: shapes.string, maxTokens: shapes.count })),
      create: (section: Partial<ProjectInstructionsOptions>, { file, root }) =>
        projectInstructions({ ...section, root: resolve(file.dir, section.root ?? root) }),
    };
  },
  async skills() {
    const { skills, skillsShape } = await import('turnkeep/skills');
    return {
      shape: skillsShape,
      create: (section: SkillsOptions, { file }) =>
        skills({ ...section, dirs: section.dirs.map((path) => resolve(file.dir, path)) }),
    };
  },
  async memory() {
    const { memory, memoryShape } = await import('turnkeep/memory');
    return { shape: orSwitch(memoryShape), create: (section) => memory(section) };
  },
  async planning() {
    const { planning, planningShape } = await import('turnkeep/planning');
    return { shape: orSwitch(planningShape), create: (section) => planning(section) };
  },
  async subagents() {
    const { subagents, subagentsShape } = await import('turnkeep/agents');
    return {
      shape: orSwitch(inFile(subagentsShape)),
      create: async (section: SubagentsOptions, around) =>
        subagents({
          ...section,
          dirs: section.dirs?.map((path) => resolve(around.file.dir, path)),
          models: around.models,
          roles: await mapValues(section.roles, async (role, name) =>
            role.model === undefined
              ? role
              : { ...role, model: await around.model(role.model, ['subagents', 'roles', name, 'model']) },
          ),
        }),
    };
  },
  async workflows() {
    const { workflows, workflowsShape } = await import('turnkeep/workflow');
    return { shape: orSwitch(workflowsShape), create: (section) => workflows(section) };
  },
  async mcp() {
    const { mcp, mcpShape } = await import('turnkeep/mcp');
    // `mcp` lets a bad server pass and warns later. In a config file, that is a mistake like any other.
    const server = shapes.object(omit(mcpShape.properties!.servers!.additionalProperties!, 'client', 'authProvider'));
    return {
      shape: shapes.object({ ...omit(mcpShape, 'expand'), servers: shapes.map(server) }, 'servers'),
      create: async (section: McpOptions, { file }) =>
        mcp({
          ...section,
          expand: false,
          servers: await mapValues(section.servers, async (server, name) => {
            if (!server.disabled) await file.at(['mcp', 'servers', name], () => checkTransport(server));
            return server.command ? { ...server, cwd: resolve(file.dir, server.cwd ?? '.') } : server;
          }),
        }),
    };
  },
  hooks: () => ({
    shape: commandHooksShape,
    create: (section, { root, hookEnv }) => commandHooks(section, { cwd: root, env: hookEnv }),
  }),
};
