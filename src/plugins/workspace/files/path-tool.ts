import { posix } from 'node:path';
import type { Preparation, Scope } from 'turnkeep';
import { z } from 'zod';
import type { Paths, Place } from '../paths.js';
import type { FileInfo } from '../workspace.js';

export const pathSchema = z.string().min(1).describe('Relative to the workspace.');

/** Makes a call's path real, and its target. The rules of the tools in `also` judge that path too. */
export const preparePath =
  (paths: Paths, also?: { tool: string; byPattern?: boolean }) =>
  async (input: { path?: string }, scope: Scope): Promise<Preparation> => {
    const place = await paths.require(input.path ?? '.');
    const target = await paths.target(place, scope);
    return {
      input: { ...input, path: place.relative },
      targets: also ? [target, { value: target.value, ...also }] : [target],
    };
  };

/** What is at a place. If nothing is, it throws an error that names what is nearby. */
export async function existing({ workspace }: Paths, { absolute, relative }: Place): Promise<FileInfo> {
  const info = await workspace.stat(absolute);
  if (info) return info;
  const stem = (name: string) => posix.parse(name).name.normalize().toLowerCase();
  const neighbours = await workspace.entries(posix.dirname(absolute)).catch(() => []);
  const similar = neighbours.find(({ name }) => stem(name) === stem(relative));
  const advice = similar
    ? `Did you mean ${posix.join(posix.dirname(relative), similar.name)}?`
    : 'Use list_dir with a pattern to find it.';
  throw new Error(`${relative} does not exist. ${advice}`);
}

export function requireFile({ type }: FileInfo, { relative }: Place): void {
  if (type === 'directory') throw new Error(`${relative} is a folder. Use list_dir to see what is in it.`);
  if (type === 'other') throw new Error(`${relative} is a device, a pipe or a socket, and not a file.`);
}
