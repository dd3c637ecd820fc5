import { resolve } from 'node:path';
import type { LanguageModel } from 'ai';
import { shapes, type Awaitable, type Plugin, type Shape } from 'turnkeep';
import type { SubagentsOptions } from 'turnkeep/agents';
import type { McpOptions } from 'turnkeep/mcp';
import type { ProjectInstructionsOptions, SkillsOptions } from 'turnkeep/skills';
import type { WorkspaceOptions } from 'turnkeep/workspace';
import type { KeyPath } from './config-file.js';
import { pathInside } from './folders.js';
import { commandHooks, commandHooksShape } from './hooks/index.js';
import { serversShape, settledServer } from './servers.js';

/** What a section needs from the rest of the file. */
export interface Surroundings {
  /** The file's folder. */
  dir: string;
  /** The workspace's root, else the file's folder. */
  root: string;
  /** Files and folders that decide what the agent may do. */
  policyPaths: string[];
  hookEnv?: Record<string, string>;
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

const orSwitch = (shape: Shape): Shape => ({ anyOf: [shape, shapes.boolean], title: 'its options, true or false' });

/** Globs for those of the paths that lie inside the root. */
async function globsInside(root: string, paths: string[]): Promise<string[]> {
  const inside = await Promise.all(paths.map((path) => pathInside(root, path)));
  return inside.flatMap((path) => (path ? `./${path.replace(/[*?[\]{}!+@|\\]/g, '\\$&')}` : []));
}

async function mapValues<T>(values: Record<string, T> = {}, change: (value: T, name: string) => Promise<T>) {
  const entries = Object.entries(values).map(async ([name, value]) => [name, await change(value, name)] as const);
  return Object.fromEntries(await Promise.all(entries));
}

/** In the order of their plugins. Each loads its module when it is called. */
export const FEATURES: Record<string, () => Awaitable<Feature>> = {
  async workspace() {
    const { workspace, workspaceShape } = await import('turnkeep/workspace');
    type Section = Omit<WorkspaceOptions, 'root' | 'sandbox'> & { sandbox?: boolean };
    return {
      shape: inFile(workspaceShape, { root: { type: 'string', title: "a folder's path" }, sandbox: shapes.boolean }),
      create: async ({ sandbox, sensitive = [], ...rest }: Section, { root, policyPaths }) =>
        workspace({
          ...rest,
          root,
          sandbox: sandbox ? (await import('turnkeep/sandbox')).sandbox() : undefined,
          sensitive: [...sensitive, ...(await globsInside(root, policyPaths))],
        }),
    };
  },
  async projectInstructions() {
    const { projectInstructions } = await import('turnkeep/skills');
    return {
      shape: orSwitch(shapes.object({ root: shapes.string, maxTokens: shapes.count })),
      create: (section: Partial<ProjectInstructionsOptions>, { dir, root }) =>
        projectInstructions({ ...section, root: resolve(dir, section.root ?? root) }),
    };
  },
  async skills() {
    const { skills, skillsShape } = await import('turnkeep/skills');
    return {
      shape: skillsShape,
      create: (section: SkillsOptions, { dir }) =>
        skills({ ...section, dirs: section.dirs.map((path) => resolve(dir, path)) }),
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
          dirs: section.dirs?.map((path) => resolve(around.dir, path)),
          models: await mapValues(section.models, (model, name) => around.model(model, ['subagents', 'models', name])),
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
    return {
      shape: inFile(mcpShape, { servers: serversShape(mcpShape) }),
      create(section: McpOptions, { dir }) {
        const servers = Object.entries(section.servers).map(
          ([name, server]) => [name, settledServer(name, server, dir)] as const,
        );
        return mcp({ ...section, servers: Object.fromEntries(servers) });
      },
    };
  },
  hooks: () => ({
    shape: commandHooksShape,
    create: (section, { root, hookEnv }) => commandHooks(section, { cwd: root, env: hookEnv }),
  }),
};
