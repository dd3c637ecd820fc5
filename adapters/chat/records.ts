import type { Actor, Awaitable, Harness, PluginState, Scope, Session, SessionView } from 'turnkeep';
import type { ChatOptions } from './options.js';
import type { ChatFile, ChatPlatform, ChatThread } from './platform.js';

/** What all parts of one bot share. */
export interface Setup {
  harness: Harness;
  platform: ChatPlatform;
  options: ChatOptions;
  /** The latest messages that this process has answered with a whisper. */
  whispered: Set<string>;
}

/** The turn whose reply isn't wholly delivered yet. */
export interface TurnRecord {
  id: string;
  /** Its entries come after this one. */
  after: number;
  startedAt: number;
  requester?: Actor;
}

/** What a turn fetches when it takes a message, so that storing the message needn't wait for it. */
export interface Extras {
  files: ChatFile[];
  midThread: boolean;
}

/** The plugin's part of a session's view. */
export interface ChatView {
  /** Who has spoken to the bot in this thread. */
  people: string[];
  turn?: TurnRecord;
}

export const extrasKey = (messageId: string): string => `extras/${messageId}`;
export const meaningKey = (messageId: string): string => `meaning/${messageId}`;

export const chatViewOf = ({ platform }: Setup, view: SessionView): ChatView =>
  view.plugins[platform.name] as unknown as ChatView;

export const viewOfState = (state: Pick<PluginState, 'get'>): ChatView => ({
  people: state.get<string[]>('people') ?? [],
  turn: state.get<TurnRecord>('turn'),
});

/**
 * No client of `turnkeep/http` can create an id with a "/". The thread is its own owner, since a person who owned it
 * could reach it from there, past `users` and `approvers`.
 */
export function sessionOf({ harness, platform }: Setup, thread: ChatThread, context?: unknown): Session {
  const id = `${platform.name}/${thread.id}`;
  return harness.tenant(thread.tenant).session(id, { owner: id, context });
}

/** The thread that a session stands for, if it is one of this platform's. */
export function threadOf({ platform }: Setup, tenant: string, sessionId: string): ChatThread | undefined {
  const prefix = `${platform.name}/`;
  return tenant && sessionId.startsWith(prefix) ? { tenant, id: sessionId.slice(prefix.length) } : undefined;
}

/** Who first spoke to the bot in the thread. A turn that has no actor puts its requests to them. */
export async function firstSpeaker(setup: Setup, { session }: Scope): Promise<Actor | undefined> {
  const root = setup.harness.tenant(session.tenant).session(session.rootId ?? session.id);
  const [id] = chatViewOf(setup, await root.view()).people;
  return id === undefined ? undefined : { id };
}

type StateWork<T> = (state: PluginState) => Awaitable<T>;

/** The plugin's one command. Its input is a function, so no remote client can use it. */
export const stateCommand = (work: StateWork<unknown>, { state }: Scope): unknown => work(state);

/** Reads or changes the plugin's state from outside a turn. */
export const withState = <T>({ platform }: Setup, session: Session, work: StateWork<T>, actor?: Actor): Promise<T> =>
  session.command<T>(`${platform.name}.state`, work, { actor });
