import { parseArgs } from 'node:util';
import type { PermissionMode } from 'turnkeep';

export const EXIT = { completed: 0, failed: 1, usage: 2, waiting: 3, limit: 4, cancelled: 130 } as const;

/** A mistake in how the command was called or set up. */
export class UsageError extends Error {}

export const HELP = `Usage
  turnkeep [prompt]            Chat with an agent in this folder
  turnkeep -p [prompt]         Run one turn and print the answer; stdin is added to the prompt
  turnkeep --web               Open the workbench
  turnkeep sessions            List sessions
  turnkeep replay [session]    Show what happened in a session, by default the latest
  turnkeep stats [session]     Show steps, tools, tokens and cost

Agent
  -m, --model <provider:id>    Default: the config's, $TURNKEEP_MODEL, or one that an API key is set for
  -c, --continue               Go on with the latest session
  -r, --resume <session>       Go on with this one; the start of its id will do
      --mode <mode>            ask (default), edit, plan or trust
      --allow <rule>           Run without asking, such as 'run_shell(npm test *)'; may be repeated
      --deny <rule>            Never run; may be repeated
      --max-steps <n>          Limit each turn's steps
      --max-cost <usd>         Limit each turn's cost
      --port <n>               With --web

Everywhere
      --config <file>          Use and trust this file, instead of a turnkeep.yaml found here
      --store <path or URL>    A SQLite file or a postgres:// URL. Default: this folder's, in ~/.turnkeep
      --schema <name>          The store's Postgres schema
      --json                   Print JSON (not in a chat)
  -h, --help
  -v, --version

sessions, replay and stats
      --name <harness>         Only this harness's sessions
      --tenant <name>          Only this tenant's
      --limit <n>              sessions: how many. Default: 30
      --step <entry>           replay: the request that the model saw at this step
      --jsonl                  replay: the log as JSON Lines

Exit codes
  0 completed, 1 failed, 2 wrong usage, 3 waiting for an answer, 4 stopped at a limit, 130 cancelled
`;

export const MODES: PermissionMode[] = ['ask', 'edit', 'plan', 'trust'];
const COMMANDS = ['sessions', 'replay', 'stats'] as const;
export type Command = (typeof COMMANDS)[number];

const [text, flag] = [{ type: 'string' }, { type: 'boolean' }] as const;
const OPTIONS = {
  help: { ...flag, short: 'h' },
  version: { ...flag, short: 'v' },
  print: { ...flag, short: 'p' },
  continue: { ...flag, short: 'c' },
  resume: { ...text, short: 'r' },
  model: { ...text, short: 'm' },
  allow: { ...text, multiple: true },
  deny: { ...text, multiple: true },
  ...{ mode: text, 'max-steps': text, 'max-cost': text, web: flag, port: text },
  ...{ config: text, store: text, schema: text, json: flag },
  ...{ name: text, tenant: text, limit: text, step: text, jsonl: flag },
} as const;

const AGENT = 'model mode allow deny max-steps max-cost';
/** The options of each way to run, beside those that all take. */
const TAKES = {
  sessions: 'json name tenant limit',
  replay: 'json name tenant step jsonl',
  stats: 'json name tenant',
  '--web': `${AGENT} web port`,
  '-p': `${AGENT} continue resume print json`,
  'a chat': `${AGENT} continue resume`,
};

type NumberKind = typeof COUNT;
const COUNT = { form: /^\d{1,9}$/, fits: (value: number) => value > 0, title: 'a whole number, 1 or more' };
const DOLLARS = { ...COUNT, form: /^\d*\.?\d+$/, title: 'an amount in US dollars above 0, such as 2.50' };
const PORT = { ...COUNT, fits: (value: number) => value < 2 ** 16, title: 'a port number, up to 65535' };

export type Arguments = ReturnType<typeof parseArguments>;

export function parseArguments(args: string[]) {
  const { values, positionals } = parse(args.join() === 'help' ? ['--help'] : args);
  const command = values.print ? undefined : COMMANDS.find((name) => name === positionals[0]);
  const words = positionals.slice(command ? 1 : 0);
  const print = values.print || !process.stdin.isTTY || !process.stdout.isTTY;
  const way = command ?? (values.web ? '--web' : print ? '-p' : 'a chat');
  const taken = `${TAKES[way]} help version config store schema`.split(' ');
  const stray = Object.keys(values).find((name) => !taken.includes(name));
  if (stray) throw new UsageError(`--${stray} doesn't go with ${way}. See turnkeep --help.`);
  const most = { sessions: 0, '--web': 0, replay: 1, stats: 1 }[way as string] ?? Infinity;
  if (words.length > most) throw new UsageError(`${way} doesn't take "${words[most]}". See turnkeep --help.`);
  if (values.continue && values.resume !== undefined) throw new UsageError('Give --continue or --resume, not both.');
  if (values.jsonl && values.step !== undefined) throw new UsageError('Give --jsonl or --step, not both.');
  const empty = Object.entries(values).find(([name, value]) => value === '' && name !== 'tenant' && name !== 'name');
  if (empty) throw new UsageError(`--${empty[0]} is empty.`);
  if (values.mode !== undefined && !MODES.includes(values.mode as PermissionMode))
    throw new UsageError(`--mode must be one of ${MODES.join(', ')}.`);

  const number = (name: keyof typeof values, { form, fits, title }: NumberKind = COUNT) => {
    if (values[name] === undefined) return undefined;
    const value = Number(values[name]);
    if (!form.test(String(values[name])) || !fits(value)) throw new UsageError(`--${name} must be ${title}.`);
    return value;
  };
  return {
    ...values,
    command,
    print,
    /** The prompt, or the session of a command. */
    text: words.join(' '),
    mode: values.mode as PermissionMode | undefined,
    limits: { steps: number('max-steps'), costUsd: number('max-cost', DOLLARS) },
    port: number('port', PORT),
    limit: number('limit'),
    step: number('step'),
  };
}

function parse(args: string[]) {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    const looksLikeText = args.some((word) => /^-[^=]*\s/.test(word));
    const advice = looksLikeText ? 'Put -- before a prompt that starts with a dash.' : 'See turnkeep --help.';
    throw new UsageError(`${(error as Error).message.split(/\.\s/)[0]}. ${advice}`);
  }
}

/** How to go on with a session. Options are only named, since a store's URL may hold a password. */
export function resumeAdvice(args: Arguments, sessionId: string): string {
  const same = (['model', 'config', 'store', 'schema'] as const).filter((name) => args[name] !== undefined);
  const options = same.map((name) => `--${name}`).join(', ');
  return `turnkeep -r ${sessionId}${options && ` (and the same ${options})`}`;
}
