import type { PermissionMode, Session } from 'turnkeep';
import { metricsOf, timelineOf } from 'turnkeep/metrics';
import { earlierSession, newSession, type Agent } from './agent.js';
import { MODES, UsageError } from './arguments.js';
import { listSessions, sessionsText, statsText } from './reports.js';
import type { Screen } from './screen.js';
import { brief, visible } from './text.js';

export interface ChatControls {
  readonly agent: Agent;
  readonly screen: Screen;
  readonly session: Session;
  done: boolean;
  open(session: Session): Promise<void>;
}

/** `run` resolves to what to show, made safe. */
interface SlashCommand {
  help: string;
  argument?: string;
  run(chat: ChatControls, argument: string): Promise<string | void> | string | void;
}

const COMMANDS: Record<string, SlashCommand> = {
  new: { help: 'Start a new session', run: (chat) => chat.open(newSession(chat.agent)).then(() => 'A new session.') },
  resume: {
    help: 'List sessions, or go on with one',
    argument: '[id]',
    async run(chat, id) {
      if (id) return chat.open(await earlierSession(chat.agent, id));
      const { store, name } = chat.agent.harness;
      return sessionsText(await listSessions(store, { harness: name, tenant: '' }, 15), chat.screen);
    },
  },
  mode: {
    help: `Show or set what runs unasked: ${MODES.join(', ')}`,
    argument: '[mode]',
    async run({ session, agent }, mode) {
      if (mode && !MODES.includes(mode as PermissionMode)) throw new UsageError(`The modes are ${MODES.join(', ')}.`);
      if (mode) await session.setMode(mode as PermissionMode);
      return `This session is in ${(await session.view()).mode ?? agent.mode} mode.`;
    },
  },
  undo: {
    help: 'Take back the last turn, with its edits to files',
    async run({ session }) {
      const last = (await timelineOf(session)).turns.at(-1);
      if (!last) return 'There is nothing to take back.';
      const { restored, skipped } = await session.rewind({ beforeTurn: last.turnId });
      const ranCommands = last.steps.some(({ calls }) => calls.some(({ tool }) => tool === 'run_shell'));
      const lines = [
        `Took back "${brief(last.inputs[0]?.text ?? '', 60)}".${ranCommands ? ' What commands did stays done.' : ''}`,
        ...restored.map((path) => `  restored ${path}`),
        ...skipped.map(({ path, reason }) => `  left ${path}: ${reason}`),
      ];
      return visible(lines.join('\n'));
    },
  },
  compact: {
    help: 'Summarise the conversation now',
    async run({ session, screen }) {
      screen.status(() => 'Summarising');
      await session.compact();
    },
  },
  stats: {
    help: "This session's steps, tools, tokens and cost",
    run: async ({ session, screen }) => statsText(await metricsOf(session), screen),
  },
  exit: { help: 'Leave. So does Ctrl-D', run: (chat) => void (chat.done = true) },
  help: {
    help: 'Show this',
    run: () =>
      [
        ...Object.entries(COMMANDS).map(([name, { help, argument = '' }]) => `/${name} ${argument}`.padEnd(15) + help),
        '',
        'Alt-Enter or Ctrl-J starts a new line.',
        'While the agent works, a message steers it, and Esc stops it.',
      ].join('\n'),
  },
};

const ALIASES: Record<string, string> = { quit: 'exit', clear: 'new' };

function parse(line: string): { name: string; words: string[] } {
  const [name = '', ...words] = line.trim().slice(1).split(/\s+/);
  return { name: Object.hasOwn(ALIASES, name) ? ALIASES[name]! : name, words };
}

/** A sentence that starts with a path isn't one. */
export function isSlashCommand(line: string): boolean {
  const { name, words } = parse(line);
  return /^\s*\/[a-z]+(\s|$)/.test(line) && (words.length < 2 || Object.hasOwn(COMMANDS, name));
}

export async function runSlashCommand(line: string, chat: ChatControls): Promise<void> {
  const { name, words } = parse(line);
  if (!Object.hasOwn(COMMANDS, name)) throw new UsageError(`There is no command /${name}. See /help.`);
  const command = COMMANDS[name]!;
  if (words.length > (command.argument ? 1 : 0))
    throw new UsageError(`/${name} takes ${command.argument ? `only ${command.argument}` : 'no argument'}.`);
  const text = await command.run(chat, words[0] ?? '');
  if (text) chat.screen.lines([text]);
}
