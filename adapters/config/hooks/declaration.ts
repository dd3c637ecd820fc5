import { checkOptions, HarnessError, messageOf, shapes, type Shape } from 'turnkeep';

const EVENTS = [
  'SessionStart',
  'UserPromptSubmit',
  'PreToolUse',
  'PermissionRequest',
  'Notification',
  'PostToolUse',
  'PostToolUseFailure',
  'Stop',
  'StopFailure',
  'SubagentStart',
  'SubagentStop',
  'PreCompact',
  'PostCompact',
] as const;

/** Claude Code's events that have no counterpart. They are reported, while any other name is a mistake. */
const ABSENT_EVENTS = [
  'SessionEnd',
  'Setup',
  'InstructionsLoaded',
  'UserPromptExpansion',
  'PermissionDenied',
  'PostToolBatch',
  'TaskCreated',
  'TaskCompleted',
  'TeammateIdle',
  'ConfigChange',
  'CwdChanged',
  'FileChanged',
  'WorktreeCreate',
  'WorktreeRemove',
  'Elicitation',
  'ElicitationResult',
];

/** The values that these events' matchers can meet. */
const SUBJECTS: Record<string, string[] | undefined> = {
  SessionStart: ['startup', 'compact'],
  Notification: ['permission_prompt', 'elicitation_dialog'],
  PreCompact: ['manual', 'auto'],
  PostCompact: ['manual', 'auto'],
};
const UNMATCHED_EVENTS = ['UserPromptSubmit', 'Stop'];
const DEFAULT_TIMEOUT_S = 60;

/** @useDeclaredType */
export type HookEvent = (typeof EVENTS)[number];

/** A program that gets an event as JSON on its standard input. */
export interface CommandHook {
  /** Default: `command`. `process` runs no shell. Other types are reported, and not run. */
  type?: string;
  /** A bash command or, with `args`, a program. */
  command?: string;
  args?: string[];
  /** In seconds. Default: 60. */
  timeout?: number;
  timeoutMs?: number;
  /** Its answer is ignored. */
  async?: boolean;
}

export interface HookGroup {
  /** Names with `|` between them, or a regular expression. Without it, or with `*`, everything matches. */
  matcher?: string;
  hooks: CommandHook[];
}

/** Hooks by event, as under `hooks` in Claude Code's settings. */
export type CommandHooks = Partial<Record<HookEvent, HookGroup[]>>;

const hookShape: Shape = shapes.object({
  type: shapes.oneOf('command', 'process', 'http', 'prompt', 'agent', 'mcp_tool'),
  command: shapes.string,
  args: shapes.list(shapes.string),
  timeout: { type: 'number', minimum: 0.001, maximum: 2_000_000, title: 'a number of seconds, above 0' },
  timeoutMs: shapes.delay,
  async: shapes.boolean,
  ...Object.fromEntries(
    [
      'description',
      'statusMessage',
      'shell',
      'if',
      'once',
      'asyncRewake',
      'prompt',
      'model',
      'url',
      'headers',
      'allowedEnvVars',
      'server',
      'tool',
      'input',
    ].map((key) => [key, shapes.any]),
  ),
});
const groupsShape = shapes.list(
  shapes.object({ matcher: shapes.string, description: shapes.string, hooks: shapes.list(hookShape) }, 'hooks'),
);

/** The shape of {@link CommandHooks}. */
export const commandHooksShape: Shape = shapes.object(
  Object.fromEntries([...EVENTS, ...ABSENT_EVENTS].map((event) => [event, groupsShape])),
);

/** One hook, ready to run. */
export interface Handler {
  event: string;
  matcher?: string;
  matches(subject: string): boolean;
  command: string;
  /** Without them, `command` is for a shell. */
  args?: string[];
  timeoutMs: number;
  ignored: boolean;
  /** Why it can't run. */
  obstacle?: string;
}

/** Checks a declaration that is at `path`. `warnings` name all that won't work as it is written. */
export function compileHooks(hooks: unknown, path: string): { handlers: Handler[]; warnings: string[] } {
  checkOptions(hooks, commandHooksShape, path);
  const handlers: Handler[] = [];
  const warnings: string[] = [];
  for (const [event, groups = []] of Object.entries(hooks as Record<string, HookGroup[] | undefined>)) {
    for (const [index, { matcher, hooks: members }] of groups.entries()) {
      const group = `${path}.${event}[${index}]`;
      const matches = matcherOf(UNMATCHED_EVENTS.includes(event) ? '' : matcher, group);
      if (SUBJECTS[event]?.some(matches) === false)
        warnings.push(`${group} never runs: its matcher fits none of ${SUBJECTS[event].join(', ')}.`);
      for (const [position, hook] of members.entries()) {
        const place = `${group}.hooks[${position}]`;
        const { command = '', timeout = DEFAULT_TIMEOUT_S, timeoutMs = timeout * 1000, async: ignored = false } = hook;
        const obstacle = obstacleOf(event, hook);
        if (obstacle)
          warnings.push(
            `${place} is not run: ${obstacle}.${event === 'PreToolUse' ? ' The calls that it matches ask for approval instead.' : ''}`,
          );
        else if (!command.trim()) throw new HarnessError('invalid_options', `${place}.command is required.`);
        else if (ignored) warnings.push(`${place} is async: its answer is ignored, but the turn waits for it.`);
        const args = hook.args ?? (hook.type === 'process' ? [] : undefined);
        handlers.push({ event, matcher, matches, command, args, timeoutMs, ignored, obstacle });
      }
    }
  }
  return { handlers, warnings };
}

function obstacleOf(event: string, hook: CommandHook & { shell?: unknown }): string | undefined {
  const { type = 'command', shell = 'bash' } = hook;
  if (ABSENT_EVENTS.includes(event)) return `Turnkeep has no ${event} event`;
  if (type !== 'command' && type !== 'process') return `hooks of the type "${type}" are not supported`;
  if (shell !== 'bash') return 'the only shell is bash';
  const field = Object.entries(hook).find(([key, value]) => value && ['if', 'once', 'asyncRewake'].includes(key));
  return field && `"${field[0]}" is not supported`;
}

function matcherOf(given: string | undefined, path: string): Handler['matches'] {
  const matcher = given?.trim();
  if (!matcher || matcher === '*') return () => true;
  if (/^[\w\s|,-]+$/.test(matcher)) {
    const names = matcher.toLowerCase().split(/[\s|,]+/);
    return (subject) => names.includes(subject.toLowerCase());
  }
  if (/^\w+\([^|]*[ *][^|]*\)$/.test(matcher) && !matcher.includes('.*'))
    throw new HarnessError(
      'invalid_options',
      `${path}.matcher "${matcher}" is a permission rule. Name only the tool, and test its input in the hook.`,
    );
  try {
    const pattern = new RegExp(matcher);
    return (subject) => pattern.test(subject);
  } catch (error) {
    throw new HarnessError(
      'invalid_options',
      `${path}.matcher must be names with | between them, or a regular expression. ${messageOf(error)}`,
    );
  }
}
