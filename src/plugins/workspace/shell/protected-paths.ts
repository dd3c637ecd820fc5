import { posix } from 'node:path';
import type { Decision, Target, ToolContext } from 'turnkeep';
import type { Paths } from '../paths.js';
import type { ProtectedPaths } from '../workspace.js';

/** Judged as a whole: walking these would add seconds to each command, and their test keys are public. */
const PACKAGE_FOLDERS = new Set(['node_modules', 'site-packages']);
/** Git runs what these name, later and unconfined. */
const GIT_CONTROLS = ['config', 'hooks'];

/**
 * What a sandbox must keep from a command: all that `read_file` couldn't read unasked, ignored files included.
 * `named` holds the command's own targets, which were allowed or approved with it.
 */
export async function findProtectedPaths(paths: Paths, named: Target[], context: ToolContext): Promise<ProtectedPaths> {
  const { workspace } = paths;
  const approved = named.filter(({ tool, opaque }) => tool === 'read_file' && !opaque).map(({ value }) => value);
  // A folder on the way to an approved file stays open, and the rest of it is judged one by one.
  const isApproved = (path: string, isFolder: boolean) =>
    approved.some((value) => value === path || (isFolder && value.startsWith(`${path}/`)));
  const stores = await Promise.all(context.storePaths.map((path) => workspace.realPath(path)));
  const found: ProtectedPaths = { hidden: stores.filter((path) => !paths.placeOf(path)), readOnly: [] };

  async function visit(folder: string): Promise<void> {
    context.signal.throwIfAborted();
    const entries = await workspace.entries(folder).catch(async () => {
      // What can't be listed can't be judged.
      if (await workspace.stat(folder)) found.hidden.push(folder);
      return [];
    });
    for (const { name, type } of entries) {
      // A link is as readable as what it leads to.
      if (type === 'link') continue;
      const path = posix.join(folder, name);
      const target = await paths.target(paths.placeOf(path)!, context, 'read_file');
      const decision = await context.check({ ...target, byPattern: true });
      if (decision.verdict === 'deny') found.hidden.push(path);
      else if (name === '.git')
        found.readOnly.push(...(type === 'directory' ? GIT_CONTROLS.map((control) => `${path}/${control}`) : [path]));
      else if (asksAbout(target, decision) && !isApproved(target.value, type === 'directory')) found.hidden.push(path);
      else if (type === 'directory' && !PACKAGE_FOLDERS.has(name)) await visit(path);
    }
  }

  await visit(workspace.root);
  return found;
}

/** Whether the path is the reason for asking. The mode, or a rule on the shell itself, asks whatever the path is. */
function asksAbout({ caution }: Target, { verdict, rule = '' }: Decision): boolean {
  return verdict === 'ask' && (caution ? !rule.endsWith(' mode') : rule.includes('('));
}
