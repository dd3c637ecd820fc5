#!/usr/bin/env node
import { createRequire } from 'node:module';
import { EXIT, HELP, parseArguments, type Arguments } from './arguments.js';
import { exitCodeOf, failureOf } from './failure.js';
import { jsonLine, paintFor, visible } from './text.js';

/** Each command loads only what it needs. Resolves to the exit code. */
async function run(args: Arguments): Promise<number> {
  if (args.help || args.version) {
    const { version } = createRequire(import.meta.url)('turnkeep/package.json') as { version: string };
    process.stdout.write(args.help ? HELP : `${version}\n`);
    return EXIT.completed;
  }
  if (args.command) return (await import('./inspect.js')).inspect(args.command, args);
  if (args.web) return (await import('./web.js')).web(args);
  if (args.print) return (await import('./headless.js')).headless(args);
  return (await import('./chat.js')).chat(args);
}

function report(error: unknown): number {
  const failure = failureOf(error);
  // The arguments may be what is wrong, so this can't wait for them to be parsed.
  if (process.argv.includes('--json')) process.stdout.write(jsonLine(failure));
  process.stderr.write(`${paintFor(process.stderr)('red', 'turnkeep:')} ${visible(failure.error.message)}\n`);
  return exitCodeOf(failure);
}

// A reader such as `head` may go away at any time. A turn still runs to its end.
for (const stream of [process.stdout, process.stderr])
  stream.on('error', ({ code }: NodeJS.ErrnoException) => void (code === 'EPIPE' || (process.exitCode = EXIT.failed)));

try {
  const code = await run(parseArguments(process.argv.slice(2)));
  process.exitCode ||= code;
} catch (error) {
  process.exitCode = report(error);
}
