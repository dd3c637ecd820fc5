import { stat } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import type { Role } from 'turnkeep';
import type { loadRoles } from 'turnkeep/agents';
import type { Layout } from './manifest.js';

/** A plugin's roles as `plugin:role`, so that none replaces a stricter role of the host. */
export async function readRoles(
  { name: plugin, agents }: Layout,
  { models, warn }: Parameters<typeof loadRoles>[1],
): Promise<Record<string, Role>> {
  const roles: Record<string, Role> = {};
  for (const path of agents) {
    const { loadRoles } = await import('turnkeep/agents');
    const isFolder = (await stat(path)).isDirectory();
    const loaded = await loadRoles(isFolder ? path : dirname(path), {
      models,
      warn: (message) => void (message.includes(path) && warn(message)),
    });
    const only = isFolder ? undefined : await nameIn(path);
    for (const [name, role] of Object.entries(loaded)) if (isFolder || name === only) roles[`${plugin}:${name}`] = role;
  }
  return roles;
}

/** Nothing for a broken file, which `loadRoles` reports. */
const nameIn = async (path: string) =>
  (await import('turnkeep/skills')).readMarkdown(path).then(
    ({ fields }) => fields.name || basename(path).slice(0, -'.md'.length),
    () => undefined,
  );
