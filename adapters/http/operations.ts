import { checkOptions, HarnessError, shapes, type Receipt, type Shape, type WhenBusy } from 'turnkeep';
import type { RemoteAnswer } from '../client/session.js';
import type { WireRequest } from '../client/wire.js';
import { accessTo, blankView, enter, isReserved, need, noSession, type Caller, type Entered } from './access.js';
import { checkAnswer } from './answers.js';
import { publicItem } from './errors.js';
import { contentOf } from './input.js';
import type { Access } from './options.js';

const { object, string, any } = shapes;

/** What a client can ask of a session. Values are checked again by the session's own methods. */
interface Operation<Args = never> {
  needs: Access;
  args: Shape;
  /** Whether it makes the session if there is none. */
  creates?: boolean;
  /** Whether it may take longer than a proxy lets a request stay idle. */
  slow?: boolean;
  /** The answer for a session that is missing or hidden. Default: `not_found`. */
  absent?: (id: string) => unknown;
  run: (entered: Entered, args: Args) => Promise<unknown>;
}

type Queueing = { id?: string; whenBusy?: WhenBusy; ifRevision?: number };

/** Plugins know their own input, such as a sub-agent's report, by ids with a space in them. */
const commandId: Shape = {
  accepts: (id) => typeof id === 'string' && !id.includes(' '),
  title: 'a string with no space in it',
};
const queueing = { id: commandId, whenBusy: string, ifRevision: shapes.amount };
const pageSize = { ...shapes.count, maximum: 1000, title: 'a whole number from 1 to 1000' };
const nothing = () => undefined;

const OPERATIONS: Record<string, Operation> = {
  view: { needs: 'read', args: object({}), absent: blankView, run: async ({ view }) => view },
  messages: { needs: 'read', args: object({}), absent: () => [], run: ({ session }) => session.messages() },
  items: {
    needs: 'read',
    args: object({ before: shapes.count, steps: pageSize }),
    absent: () => ({ items: [] }),
    async run({ session, options }, args: { before?: number; steps?: number }) {
      const page = await session.items(args);
      return { ...page, items: page.items.map((item) => publicItem(item, options.exposeErrors)) };
    },
  },
  result: {
    needs: 'read',
    args: object({ commandId: string }, 'commandId'),
    slow: true,
    run: ({ session, signal }, { commandId }: { commandId: string }) => session.result(commandId, { signal }),
  },
  submit: {
    needs: 'write',
    args: object({ ...queueing, input: any }, 'input'),
    creates: true,
    run: async (entered, { input, ...rest }: Queueing & { input: unknown }) =>
      started(entered, await entered.session.submit(contentOf(input), { ...rest, actor: entered.identity.actor })),
  },
  call: {
    needs: 'write',
    args: object({ ...queueing, tool: string, input: any }, 'tool', 'input'),
    creates: true,
    async run(entered, { tool, input, ...rest }: Queueing & { tool: string; input: object }) {
      checkListed(entered, 'calls', tool);
      return started(entered, await entered.session.call(tool, input, { ...rest, actor: entered.identity.actor }));
    },
  },
  respond: {
    needs: 'read',
    args: object(
      {
        requestId: string,
        answer: object({ approve: shapes.boolean, reason: string, remember: shapes.boolean, value: any }),
      },
      'requestId',
      'answer',
    ),
    async run(entered, { requestId, answer }: { requestId: string; answer: RemoteAnswer }) {
      await checkAnswer(entered, requestId, answer);
      return started(entered, await entered.session.respond(requestId, { ...answer, actor: entered.identity.actor }));
    },
  },
  cancel: {
    needs: 'write',
    args: object({ turnId: string }, 'turnId'),
    slow: true,
    absent: nothing,
    run: (entered, args: { turnId: string }) => entered.session.cancel(args).then(() => keepRunning(entered)),
  },
  command: {
    needs: 'write',
    args: object({ name: string, input: any }, 'name'),
    creates: true,
    slow: true,
    async run(entered, { name, input }: { name: string; input?: unknown }) {
      checkListed(entered, 'commands', name);
      const result = await entered.session.command(name, input, { actor: entered.identity.actor });
      keepRunning(entered);
      return result;
    },
  },
  compact: { needs: 'write', args: object({}), slow: true, run: ({ session }) => session.compact() },
  fork: {
    needs: 'manage',
    args: object({ id: string, afterTurn: string }, 'id'),
    slow: true,
    async run({ session }, args: { id: string; afterTurn?: string }) {
      if (isReserved(args.id)) throw new HarnessError('invalid_options', 'The id of a fork can\'t hold a "/".');
      await session.fork(args);
    },
  },
  rewind: {
    needs: 'manage',
    args: object({ beforeTurn: string }, 'beforeTurn'),
    slow: true,
    run: ({ session }, args: { beforeTurn: string }) => session.rewind(args),
  },
  delete: { needs: 'manage', args: object({}), absent: nothing, run: ({ session }) => session.delete() },
};

const requestShape = object(
  { op: shapes.oneOf('listSessions', 'watch', ...Object.keys(OPERATIONS)), session: string, args: shapes.map(any) },
  'op',
);

export function checkRequest(request: unknown): asserts request is WireRequest {
  checkOptions(request, requestShape, 'request');
}

export const isSlow = ({ op }: WireRequest): boolean => op === 'watch' || !!OPERATIONS[op]?.slow;

/** Does what a request asks, if the caller may. `watch` is the one operation that has no single answer. */
export async function perform(caller: Caller, { op, session: id = '', args = {} }: WireRequest): Promise<unknown> {
  if (op === 'listSessions') return listSessions(caller, args);
  const operation = OPERATIONS[op]!;
  checkOptions(args, operation.args, op);
  const entered = await enter(caller, id, operation.creates);
  if (!entered) {
    if (operation.absent) return operation.absent(id);
    throw operation.creates
      ? new HarnessError('not_found', `There is no session "${id}" for you. Choose another id, with no "/" in it.`)
      : noSession(id);
  }
  need(entered, operation.needs);
  return operation.run(entered, args as never);
}

async function listSessions(caller: Caller, given: object) {
  checkOptions(given, object({ limit: pageSize, cursor: string, owned: shapes.boolean }), 'listSessions');
  const { owned, ...args } = given as { owned?: boolean };
  const { harness, identity, options } = caller;
  if (owned || !options.share) return harness.listSessions({ ...args, owner: identity.actor.id });
  const page = await harness.listSessions(args);
  const access = await Promise.all(page.sessions.map((summary) => accessTo(caller, summary)));
  return { ...page, sessions: page.sessions.filter((_, index) => access[index]) };
}

function checkListed({ options }: Caller, list: 'calls' | 'commands', name: string): void {
  if (!options[list]?.includes(name))
    throw new HarnessError('forbidden', `The server doesn't list "${name}" in its option "${list}".`);
}

function started(entered: Entered, receipt: Receipt): Omit<Receipt, 'result'> {
  keepRunning(entered, receipt);
  return { commandId: receipt.commandId, duplicate: receipt.duplicate };
}

/** The work lasts past the turn, through its hooks and the queue. Its failures are in the log. */
function keepRunning({ options, session }: Entered, receipt?: Receipt): void {
  options.waitUntil?.(Promise.allSettled([receipt?.result(), session.resume().then((running) => running?.stopped)]));
}
