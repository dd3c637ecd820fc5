import {
  checkOptions,
  shapes,
  type Actor,
  type Awaitable,
  type Harness,
  type PendingRequest,
  type Shape,
} from 'turnkeep';

/** Who a client is, as the host has established. */
export interface Identity {
  /** Without it, the sessions of the harness as it was given. */
  tenant?: string;
  actor: Actor;
}

/** `read` sees a session. `write` also adds to it, answers and cancels. `manage` also forks, rewinds and deletes. */
export type Access = 'read' | 'write' | 'manage';

/** Someone who reaches for a session. */
export interface Visit extends Identity {
  sessionId: string;
  /** The id of the actor who made it. Absent if the host made it for nobody, or if it doesn't exist yet. */
  owner?: string;
}

/** What clients may do, over HTTP or a socket. */
export interface ServiceOptions<Context = unknown> {
  /** What an actor may do with a session that isn't theirs. `true` is `write`. Default: nothing. */
  share?: (visit: Visit) => Awaitable<Access | boolean | undefined>;
  /**
   * Whether someone who can read the session may answer this approval. Only `'remember'` also lets the answer hold for
   * later calls, which this function would then not see. Default: whoever may write.
   */
  mayApprove?: (visit: Visit & { request: PendingRequest }) => Awaitable<boolean | 'remember'>;
  /** The session's context, for each input that a client sends. */
  context?: (visit: Visit) => Awaitable<Context>;
  /** The plugin commands that clients may run, as `plugin.command`. Default: none. */
  commands?: string[];
  /** The tools that clients may call directly. Permissions still hold. Default: none. */
  calls?: string[];
  /** Gets a promise of the work that a command starts, for platforms that freeze a process after its response. */
  waitUntil?: (work: Promise<unknown>) => void;
  /** The most for one request. Default: 16 MiB. */
  maxBodyBytes?: number;
  /** How often an open request shows that it is alive. Default: 15 s. */
  keepAliveMs?: number;
  /** Gets each error whose message a client isn't told. Default: `console.error`. */
  onError?: (error: unknown) => void;
  /** Tells clients the messages of stores, hooks and providers too. Default: false. */
  exposeErrors?: boolean;
}

export const serviceShapes: Record<keyof ServiceOptions, Shape> = {
  share: shapes.function,
  mayApprove: shapes.function,
  context: shapes.function,
  commands: shapes.list(shapes.string),
  calls: shapes.list(shapes.string),
  waitUntil: shapes.function,
  maxBodyBytes: shapes.count,
  keepAliveMs: { ...shapes.delay, maximum: 30_000, title: 'milliseconds, from 1 to 30000' },
  onError: shapes.function,
  exposeErrors: shapes.boolean,
};

export const DEFAULT_MAX_BODY_BYTES = 16 * 2 ** 20;
export const DEFAULT_KEEP_ALIVE_MS = 15_000;

export const harnessShape: Shape = {
  accepts: (value) => typeof (value as Harness | undefined)?.listSessions === 'function',
  title: 'a harness, as from createHarness()',
};

const name: Shape = {
  accepts: (value) => typeof value === 'string' && value !== '',
  title: 'a string that is not empty',
};

/** An object with these fields, and any others. */
export const atLeast = (properties: Record<string, Shape>, ...required: string[]): Shape => ({
  ...shapes.object(properties, ...required),
  additionalProperties: shapes.any,
});

/** A missing id would match every session that has no owner, and a missing tenant would be the default one. */
export function checkIdentity(identity: Identity, path: string): void {
  const required = 'tenant' in Object(identity) ? ['actor', 'tenant'] : ['actor'];
  checkOptions(identity, shapes.object({ tenant: name, actor: atLeast({ id: name }, 'id') }, ...required), path);
}
