import { realpath } from 'node:fs/promises';
import { relative, sep } from 'node:path';
import type { PermissionRules } from 'turnkeep';
import { isInside } from './plugin-folder/digest.js';

// A trusted file is trusted afresh at each load, so its agent must not change it, or what it loads, unasked.

const asGlob = (path: string) => path.replaceAll(sep, '/').replace(/[*?[\]{}!+@|\\]/g, '\\$&');

/** For a workspace that the file makes: globs for those of the real paths that lie in its root. */
export async function sensitiveGlobs(root: string, paths: string[]): Promise<string[]> {
  const real = await realpath(root);
  return paths.filter((path) => isInside(real, path)).map((path) => `./${asGlob(relative(real, path))}`);
}

/**
 * For a workspace from code, whose root is unknown: rules that ask. The workspace takes its root off a pattern as
 * plain text and reads the rest as a glob, so a path with a glob's characters is given both ways.
 */
export const askRules = (paths: string[]): NonNullable<PermissionRules['ask']> =>
  [...new Set([...paths, ...paths.map(asGlob)])].flatMap((path) =>
    ['read_file', 'write_file'].map((tool) => ({
      match: `${tool}(${path})`,
      hint: `${path} is part of the agent's configuration.`,
    })),
  );
