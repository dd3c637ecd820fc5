import { defineTool, messageOf, OutcomeUnknown, type Scope, type ToolContext, type Tools } from 'turnkeep';
import { z } from 'zod';
import type { Paths } from '../paths.js';
import { CommandRun } from './command-run.js';
import { Jobs, MAX_RUNNING_JOBS } from './jobs.js';
import { judgeCommand, matchesCommand } from './judge/index.js';
import { findProtectedPaths } from './protected-paths.js';

const DEFAULT_TIMEOUT_MS = 120_000;
const MAX_TIMEOUT_MS = 3_600_000;

/** Keeps programs from waiting for a person, and from colouring their output. */
const NON_INTERACTIVE = {
  CI: '1',
  TERM: 'dumb',
  NO_COLOR: '1',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  EDITOR: 'false',
  VISUAL: 'false',
  GIT_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  // `git status` would otherwise rewrite the index, though it counts as a read.
  GIT_OPTIONAL_LOCKS: '0',
  DEBIAN_FRONTEND: 'noninteractive',
  PYTHONUNBUFFERED: '1',
};

const RUN_SHELL = `Runs a bash command in the workspace's root, and returns its output and errors together, then its exit code.
Use it for builds, tests, git and other programs. To read, search or change files, use the file tools: changes made here can't be rewound.
Each call is a new shell, so cd and variables don't carry over. There is no input and no terminal: pass the flags that skip prompts. The host's environment variables aren't passed on.
Of long output you get the start and the end; filter it, or redirect it to a file, if you need the middle.
At the deadline the command and its children are stopped. For a server or a watcher, set background instead of using &, and follow it with shell_job.`;

const SHELL_JOB = `Returns what a background job from run_shell has written since you last asked, and whether it is still running. It can also stop the job.
To wait for a job to finish, set waitMs instead of asking again and again. At most ${MAX_RUNNING_JOBS} jobs run at once, and none survives a restart.`;

const milliseconds = z.number().int().max(MAX_TIMEOUT_MS);

const runInput = z.object({
  command: z
    .string()
    .min(1)
    .refine((command) => !command.includes('\0'), "A command can't hold a NUL character."),
  timeoutMs: milliseconds
    .min(1)
    .optional()
    .describe(`The deadline. Default: ${DEFAULT_TIMEOUT_MS}, or none in the background.`),
  background: z.boolean().optional().describe('Return a job id at once, and leave the command running.'),
});

const jobInput = z.object({
  id: z.string().describe('The id that run_shell gave.'),
  waitMs: milliseconds.min(0).optional().describe('First wait up to this long for the job to end.'),
  stop: z.boolean().optional().describe('Stop the job and all that it started.'),
});

const jobsOf = (scope: Scope) => scope.resource('workspace.shell', () => new Jobs());

/** `run_shell` and `shell_job`, for a workspace that has `spawn`. */
export function shellTools(paths: Paths, options: { env?: Record<string, string> }): Tools {
  const env = { ...NON_INTERACTIVE, ...options.env };

  function start(command: string, context: ToolContext): Promise<CommandRun> {
    const protectedPaths = async () =>
      findProtectedPaths(paths, (await judgeCommand(command, paths, context)).targets, context);
    context.signal.throwIfAborted();
    return jobsOf(context).hold(CommandRun.start(paths.workspace, command, { env, protectedPaths }));
  }

  async function runToEnd(command: string, timeoutMs: number, context: ToolContext): Promise<string> {
    const run = await start(command, context);
    if (await run.exitsWithin(timeoutMs, context.signal)) return run.report();
    await run.stop();
    context.signal.throwIfAborted();
    const output = run.report('Stopped. If it needs longer, raise timeoutMs or set background.');
    const message = `The command timed out after ${timeoutMs} ms. Its output so far:\n${output}`;
    const { effect } = await judgeCommand(command, paths, context);
    throw effect === 'read' ? new Error(message) : new OutcomeUnknown(message);
  }

  async function startJob(command: string, timeoutMs: number | undefined, context: ToolContext): Promise<string> {
    const jobs = jobsOf(context);
    jobs.requireRoom(context.session);
    const run = await start(command, context);
    // The model never learns the id of a job whose call was cancelled.
    if (context.signal.aborted) await run.stop();
    context.signal.throwIfAborted();
    const id = jobs.add(context.session, run);
    if (timeoutMs) {
      run
        .exitsWithin(timeoutMs)
        .then((exited) => (exited ? undefined : run.stop()))
        .catch((error) => context.warn(`The shell job ${id} could not be stopped: ${messageOf(error)}`));
    }
    return `Started ${id}. Read its output, or stop it, with shell_job.`;
  }

  return {
    run_shell: defineTool({
      description: RUN_SHELL,
      inputSchema: runInput,
      timeoutMs: Infinity,
      matches: matchesCommand,
      async prepare({ command, background }, scope) {
        const judged = await judgeCommand(command, paths, scope);
        if (!background) return judged;
        return { ...judged, effect: 'write' };
      },
      execute: ({ command, timeoutMs, background }, context) =>
        background
          ? startJob(command, timeoutMs, context)
          : runToEnd(command, timeoutMs ?? DEFAULT_TIMEOUT_MS, context),
    }),
    shell_job: defineTool({
      description: SHELL_JOB,
      inputSchema: jobInput,
      timeoutMs: Infinity,
      effect: ({ stop }) => (stop ? 'idempotent' : 'read'),
      permission: 'allow',
      async execute({ id, waitMs, stop }, context) {
        const run = jobsOf(context).get(context.session, id);
        if (waitMs) await run.exitsWithin(waitMs, context.signal);
        // A cancelled call must leave the job, and its unread output, alone.
        context.signal.throwIfAborted();
        if (stop) await run.stop();
        return run.report();
      },
    }),
  };
}
