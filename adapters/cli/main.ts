#!/usr/bin/env node
import { createRequire } from 'node:module';
import { EXIT, HELP, parseArguments, UsageError, type Arguments } from './arguments.js';
import { paintFor, visible } from './text.js';

/** Each command loads only what it needs. Resolves to the exit code. */
async function run(args: Arguments): Promise<number> {
  if (args.help || args.version) {
    const { version } = createRequire(import.meta.url)('turnkeep/package.json') as { version: string };
    process.stdout.write(args.help ? HELP : `${version}\n`);
    return EXIT.completed;
  }
  if (args.command) return (await import('./inspect.js')).inspect(args.command, args);
  if (args.web) return (await import('./web.js')).web(args);
  if (args.print || !process.stdin.isTTY || !process.stdout.isTTY)
    return (await import('./headless.js')).headless(args);
  return (await import('./chat.js')).chat(args);
}

function report(error: unknown): number {
  const { message = String(error), code } = error as { message?: string; code?: string };
  process.stderr.write(`${paintFor(process.stderr)('red', 'turnkeep:')} ${visible(message)}\n`);
  const isUsage = error instanceof UsageError || code === 'invalid_options' || code === 'missing_package';
  return isUsage ? EXIT.usage : EXIT.failed;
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
