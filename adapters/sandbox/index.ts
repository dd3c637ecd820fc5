/**
 * Isolation for a local workspace's shell, by the operating system.
 * @packageDocumentation
 */

import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { checkOptions, shapes, type Shape } from 'turnkeep';
import type { Sandbox } from 'turnkeep/workspace';
import { loadRuntime } from './runtime.js';

/** Paths are absolute or start with `~`, and a folder stands for all that is under it. They aren't globs. */
export interface SandboxOptions {
  /** Gives commands the host's whole network, loopback included. Default: none. */
  network?: boolean;
  /** Paths to open inside the home folder or `denyRead`, such as a toolchain. */
  allowRead?: string[];
  /** Paths to hide, beside the home folder. */
  denyRead?: string[];
  /** Paths that may be written, beside the workspace and `$TMPDIR`. */
  allowWrite?: string[];
}

const pathList = shapes.list({
  accepts: (value) => typeof value === 'string' && /^(\/|~\/|~$)/.test(value),
  title: 'a path that is absolute or starts with ~/',
});

/** The shape of {@link SandboxOptions}. */
export const sandboxShape: Shape = shapes.object({
  network: shapes.boolean,
  allowRead: pathList,
  denyRead: pathList,
  allowWrite: pathList,
});

const literal = (...paths: string[]) => paths.map((path) => ({ path, literal: true as const }));
const quote = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

/**
 * Confines commands with `@anthropic-ai/sandbox-runtime`: they write only the workspace, can't read the home folder,
 * and have no network. If that package or a program that it needs is missing, commands fail with the install command.
 */
export function sandbox(options: SandboxOptions = {}): Sandbox {
  checkOptions(options, sandboxShape, 'sandbox');
  const { network = false, allowRead = [], denyRead = [], allowWrite = [] } = options;
  let runtime: Awaited<ReturnType<typeof loadRuntime>> | undefined;
  return {
    async wrap(command, { root, hidden, readOnly }) {
      const manager = (runtime ??= await loadRuntime());
      const scratch = await realpath(await mkdtemp(join(tmpdir(), 'turnkeep-sandbox-')));
      // A folder that a command made undeletable is left to the system's own cleaning.
      const removeScratch = () => rm(scratch, { recursive: true, force: true }).catch(() => {});
      try {
        // Each command carries its whole policy. `initialize` would share one across the process, and trap its signals.
        const { argv } = await manager.wrapWithSandboxArgv(`export TMPDIR=${quote(scratch)}; ${command}`, 'bash', {
          ...(!network && { network: { allowedDomains: [], deniedDomains: [] } }),
          filesystem: {
            denyRead: literal(homedir(), ...denyRead, ...hidden),
            allowRead: literal(root, scratch, ...allowRead, ...allowWrite),
            allowWrite: literal(root, scratch, ...allowWrite),
            denyWrite: literal(...hidden, ...readOnly),
          },
        });
        const done = () => (manager.cleanupAfterCommand(), removeScratch());
        return { file: argv[0]!, args: argv.slice(1), done };
      } catch (error) {
        await removeScratch();
        throw error;
      }
    },
  };
}
