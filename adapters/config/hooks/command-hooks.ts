import { realpathSync, statSync } from 'node:fs';
import { checkOptions, definePlugin, HarnessError, shapes, type Hooks, type Plugin } from 'turnkeep';
import { compileHooks, type CommandHooks } from './declaration.js';
import { HookRunner } from './runner.js';
import { toolEvents } from './tool-events.js';
import { turnEvents } from './turn-events.js';

export interface CommandHooksOptions {
  /** The workspace's root: hooks run there, and the paths of calls are resolved from it. Default: the current folder. */
  cwd?: string;
  /** Variables for hooks. They get none of the host's secrets otherwise. */
  env?: Record<string, string>;
  /** The plugin's name. Default: `command-hooks`. */
  name?: string;
}

const optionsShape = shapes.object({ cwd: shapes.string, env: shapes.map(shapes.string), name: shapes.string });

/** Runs programs at the events of a turn, by Claude Code's hook protocol. A guard that fails or times out denies. */
export function commandHooks(hooks: CommandHooks, options: CommandHooksOptions = {}): Plugin {
  checkOptions(options, optionsShape, 'commandHooks');
  const { cwd = '.', env, name = 'command-hooks' } = options;
  const { handlers, warnings } = compileHooks(hooks, 'hooks');
  const runner = new HookRunner(handlers, { cwd: realFolder(cwd, 'commandHooks.cwd'), env });
  return definePlugin({ name, hooks: hooksOf(runner, warnings) });
}

/** `warnings` are given at the start of each session. */
export const hooksOf = (runner: HookRunner, warnings: string[]): Hooks => ({
  ...turnEvents(runner, warnings),
  ...toolEvents(runner),
});

export function realFolder(path: string, option: string): string {
  if (path && statSync(path, { throwIfNoEntry: false })?.isDirectory()) return realpathSync.native(path);
  throw new HarnessError('invalid_options', `${option} ${JSON.stringify(path)} is not a folder.`);
}
