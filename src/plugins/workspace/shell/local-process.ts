import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync } from 'node:fs';
import type { Socket } from 'node:net';
import { messageOf } from 'turnkeep';
import type { ProcessOptions, Sandbox, WorkspaceProcess } from '../workspace.js';
import { readPipe, takePipe } from './pipes.js';
import { ProcessGroup } from './process-group.js';

/** The only variables of the host that a command sees. */
const INHERITED = ['PATH', 'HOME', 'USER', 'LOGNAME', 'TMPDIR', 'TZ', 'LANG', 'LANGUAGE', 'LC_ALL', 'LC_CTYPE'];

/** How long output is awaited after the shell exits, if a child still holds the pipe. */
const DRAIN_MS = 50;

/** Starts a bash command on this machine, in a process group of its own, with no input and no terminal. */
export async function spawnLocal(
  root: string,
  command: string,
  options: ProcessOptions,
  sandbox?: Sandbox,
): Promise<WorkspaceProcess> {
  const program = sandbox
    ? await sandbox.wrap(command, { root, hidden: [], readOnly: [], ...(await options.protectedPaths?.()) })
    : { file: 'bash', args: ['-c', command] };
  const { child, read } = await launch(program.file, program.args, root, options.env).catch(async (error) => {
    await program.done?.();
    const advice =
      (error as NodeJS.ErrnoException).code === 'E2BIG'
        ? 'The command is too long: put it in a file, and run that.'
        : 'Check that the folder exists and that the program is installed.';
    throw new Error(`${program.file} could not start in ${root}: ${messageOf(error)}. ${advice}`, { cause: error });
  });

  const group = new ProcessGroup(child.pid!);
  // What children write after the shell has exited is read and dropped, so that they never block.
  let wanted = true;
  const output = readPipe(read, (chunk) => wanted && options.onOutput(chunk));
  const exited = drain(child, output).finally(() => {
    wanted = false;
    group.watchLeftovers();
  });
  const ended = Promise.all([exited, group.ended]).then(async () => {
    output.destroy();
    await program.done?.();
  });
  return { exited, ended, kill: () => group.kill().then(() => ended) };
}

async function launch(file: string, args: string[], cwd: string, variables: Record<string, string>) {
  const env = { ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])), ...variables };
  const { read, write } = await takePipe();
  try {
    // One pipe for both streams keeps errors in order with the rest.
    const child = spawn(file, args, { cwd, env, stdio: ['ignore', write, write], detached: true });
    await once(child, 'spawn');
    return { child, read };
  } catch (error) {
    closeSync(read);
    throw error;
  } finally {
    closeSync(write);
  }
}

/** Waits for the shell to exit, and for its output to be read. */
async function drain(child: ChildProcess, output: Socket) {
  const { promise: drained, resolve } = Promise.withResolvers<unknown>();
  output.on('end', resolve).on('error', resolve);
  const [code, signal] = (await once(child, 'exit')) as [number | null, string | null];
  // On a stalled event loop the timer comes due before the pipe is read; the immediate comes after.
  const timer = setTimeout(() => setImmediate(resolve), DRAIN_MS);
  await drained;
  clearTimeout(timer);
  if (!output.destroyed) output.unref();
  return { code, signal };
}
