// How measured processes are started and confined.
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { buildSync } from 'esbuild';

// Children inherit nothing else, so no API key, proxy or exporter setting reaches a subject.
const env = {
  NODE_ENV: 'production',
  NODE_NO_WARNINGS: '1',
  DO_NOT_TRACK: '1',
  OTEL_SDK_DISABLED: 'true',
  OPENAI_AGENTS_DISABLE_TRACING: '1',
  MASTRA_TELEMETRY_DISABLED: '1',
  MASTRA_OFFLINE: '1',
  MASTRA_AUTO_REFRESH_PROVIDERS: 'false',
  LANGSMITH_TRACING: 'false',
  LANGCHAIN_TRACING_V2: 'false',
  PI_OFFLINE: '1',
  PI_TELEMETRY: '0',
};

/**
 * Turns a program of this folder into JavaScript, and gives its path. In a measured process, Node's own type
 * stripping would add its time to every cold start and its memory to every peak. Packages are left as installed.
 */
export function compile(program: string): string {
  const outdir = join(import.meta.dirname, '../node_modules/.cache', program);
  buildSync({
    entryPoints: [join(import.meta.dirname, `${program}.ts`)],
    outdir,
    outExtension: { '.js': '.mjs' },
    format: 'esm',
    platform: 'node',
    bundle: true,
    splitting: true, // a process loads only its own subject
    packages: 'external',
    tsconfigRaw: {}, // the project's `paths` would lead to Turnkeep's source
  });
  return join(outdir, `${program}.mjs`);
}

export interface Failure {
  error: string;
  /** Missing when the process only ran out of time. */
  stderr?: string;
}

/** Starts `node ...args`. `done` resolves to its last line of JSON, or to why there is none. */
export function start<Result>(
  args: string[],
  capMs = 0,
): { child: ChildProcessWithoutNullStreams; done: Promise<Result | Failure> } {
  const child = spawn(process.execPath, args, { cwd: import.meta.dirname, env, timeout: capMs, killSignal: 'SIGKILL' });
  let out = '';
  let err = '';
  child.stdout.on('data', (data) => (out += data));
  child.stderr.on('data', (data) => (err += data));
  const done = once(child, 'close').then(([code, signal]): Result | Failure => {
    const last = JSON.parse(out.split('\n').findLast((line) => line.startsWith('{"')) ?? '{}');
    if (code === 0) return last;
    if (child.killed) return { error: `over ${capMs / 1000} s cap (${last.progress ?? 0} tool calls)` };
    return { error: /^\w*Error\b.*$/m.exec(err)?.[0] ?? `exit ${signal ?? code}`, stderr: err.slice(-2000) };
  });
  return { child, done };
}
