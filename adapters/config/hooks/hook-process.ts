import { spawn } from 'node:child_process';
import type { Readable } from 'node:stream';
import type { Handler } from './declaration.js';

/** The only variables of the host that a hook sees. */
const INHERITED = ['PATH', 'HOME', 'USER', 'LOGNAME', 'TMPDIR', 'TZ', 'LANG', 'LANGUAGE', 'LC_ALL', 'LC_CTYPE'];
const MAX_OUTPUT_BYTES = 8 * 2 ** 20;
/** How long output is awaited after a hook exits, if something that it started still holds the pipes. */
const DRAIN_MS = 200;

export interface Exit {
  code: number;
  stdout: string;
  stderr: string;
}

/** Runs a hook to its end. At its deadline, on `signal` or on endless output, it rejects and kills all that it started. */
export function runProcess(
  { command, args, timeoutMs }: Handler,
  stdin: string,
  { cwd, env, signal }: { cwd: string; env: Record<string, string>; signal: AbortSignal },
): Promise<Exit> {
  signal.throwIfAborted();
  const fill = (word: string) =>
    word.replace(/\$\{(\w+)\}/g, (whole, name: string) => (Object.hasOwn(env, name) ? env[name]! : whole));
  // Bash reads ~/.bashrc when its input is a socket, as Node's pipes are, and that file often exports keys.
  const [file, ...words] = args ? [command, ...args].map(fill) : ['bash', '--norc', '-c', command];
  const inherited = Object.fromEntries(INHERITED.map((name) => [name, process.env[name]]));
  const child = spawn(file!, words, { cwd, env: { ...inherited, ...env }, detached: true });
  const { promise, resolve, reject } = Promise.withResolvers<Exit>();

  const stop = (reason: string) => {
    reject(new Error(reason));
    try {
      if (child.pid) process.kill(-child.pid, 'SIGKILL');
    } catch {
      // The group has ended already.
    }
  };
  let size = 0;
  const collect = (stream: Readable) => {
    const chunks: Buffer[] = [];
    stream.on('data', (chunk: Buffer) =>
      (size += chunk.length) > MAX_OUTPUT_BYTES
        ? stop(`it printed more than ${MAX_OUTPUT_BYTES} bytes`)
        : chunks.push(chunk),
    );
    return () => Buffer.concat(chunks).toString().trim();
  };
  const [stdout, stderr] = [collect(child.stdout), collect(child.stderr)];
  const finish = () =>
    child.exitCode === null
      ? stop(`it was ended by ${child.signalCode}`)
      : resolve({ code: child.exitCode, stdout: stdout(), stderr: stderr() });
  const cancel = () => stop('the turn has ended');

  let timer = setTimeout(stop, timeoutMs, `it gave no answer within ${timeoutMs / 1000} s`);
  signal.addEventListener('abort', cancel);
  child
    .on('error', reject)
    .on('close', finish)
    .on('exit', () => {
      clearTimeout(timer);
      timer = setTimeout(() => setImmediate(finish), DRAIN_MS);
    });
  // A hook needn't read its input.
  child.stdin.on('error', () => {}).end(stdin);
  return promise.finally(() => {
    clearTimeout(timer);
    signal.removeEventListener('abort', cancel);
    child.removeAllListeners('exit').removeAllListeners('close');
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
  });
}
