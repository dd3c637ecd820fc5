import type { UserContent } from 'ai';
import type { Receipt, Session, SubmitOptions, TurnResult } from 'turnkeep';
import type { Link } from './link.js';
import type { WatchStore } from './store.js';

/** What a client may say of its input. The server decides on the actor, the limits and the context. */
export type RemoteSubmitOptions = Pick<SubmitOptions, 'id' | 'whenBusy' | 'ifRevision'>;

/** An `Answer`, whose actor the server adds. */
export type RemoteAnswer = { approve: boolean; reason?: string; remember?: boolean } | { value: unknown };

/** A session on a server. Its methods mean what they do on a local `Session`. */
export interface RemoteSession extends Pick<
  Session,
  'id' | 'cancel' | 'view' | 'watch' | 'items' | 'messages' | 'result' | 'rewind' | 'compact' | 'delete'
> {
  /** Files go as bytes, base64 or `data:` URLs. */
  submit(input: UserContent, options?: RemoteSubmitOptions): Promise<Receipt>;
  run(input: UserContent, options?: RemoteSubmitOptions): Promise<TurnResult>;
  respond(requestId: string, answer: RemoteAnswer): Promise<Receipt>;
  /** Only for tools that the server lists in `calls`. */
  call(tool: string, input: object, options?: RemoteSubmitOptions): Promise<Receipt>;
  /** Only for commands that the server lists in `commands`. */
  command<Result = unknown>(name: string, input?: unknown): Promise<Result>;
  fork(options?: { id?: string; afterTurn?: string }): Promise<RemoteSession>;
  /** The same store for every handle on this session, so a component may call this as it renders. */
  store(): WatchStore;
}

/** `crypto.randomUUID` is missing on pages that aren't served over HTTPS. */
const newId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, '0')).join('');

export function remoteSession(link: Link, id: string, storeOf: (id: string) => WatchStore): RemoteSession {
  const ask = <Value>(op: string, args?: object, attempts?: number) =>
    link.ask<Value>({ op, session: id, args }, attempts);
  const once = <Value>(op: string, args?: object) => ask<Value>(op, args, 1);

  async function receipt(op: string, args: object): Promise<Receipt> {
    const { commandId, duplicate } = await ask<Receipt>(op, args);
    return { commandId, duplicate, result: () => session.result(commandId) };
  }

  const session: RemoteSession = {
    id,
    submit: (input, options) => receipt('submit', { ...options, id: options?.id ?? newId(), input }),
    run: async (input, options) => (await session.submit(input, options)).result(),
    call: (tool, input, options) => receipt('call', { ...options, id: options?.id ?? newId(), tool, input }),
    respond: (requestId, answer) => receipt('respond', { requestId, answer }),
    result: (commandId, { signal } = {}) =>
      link.ask({ op: 'result', session: id, args: { commandId } }, Infinity, signal),
    async cancel({ turnId } = {}) {
      // The turn is named first, so that a cancel that is sent again can't end the next one.
      turnId ??= await session.view().then((view) => view.turnId ?? view.queue[0]?.id);
      if (turnId !== undefined) await ask('cancel', { turnId });
    },
    view: () => ask('view'),
    items: (options) => ask('items', options),
    messages: () => ask('messages'),
    watch: (options = {}) => link.follow(id, options),
    store: () => storeOf(id),
    async fork(options) {
      const args = { ...options, id: options?.id ?? newId() };
      await ask('fork', args);
      return remoteSession(link, args.id, storeOf);
    },
    delete: () => ask('delete'),
    rewind: (options) => once('rewind', options),
    compact: () => once('compact'),
    command: (name, input) => once('command', { name, input }),
  };
  return session;
}
