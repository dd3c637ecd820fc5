import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, OutcomeUnknown } from 'turnkeep';
import { Catalogue } from './catalogue.js';
import { Questions, type Requester } from './questions.js';
import type { Settings } from './settings.js';
import { borrow, type Wire } from './wire.js';

const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 60_000;
const REFRESH_WAIT_MS = 2000;

/** What bounds the open connections. */
export interface Keeper {
  idleMs: number;
  /** Throws once the harness has closed. */
  used(link: Link): void;
  released(link: Link, closing: Promise<unknown>): void;
}

interface Connection {
  wire: Promise<Wire>;
  /** Settles once the tools are listed. */
  ready: Promise<Wire>;
  questions: Questions;
  abort: AbortController;
}

const atMost = (ms: number, work: Promise<unknown>) => Promise.race([work, sleep(ms, undefined, { ref: false })]);

/** A server with one set of credentials. Its tools outlast its connection, which opens again when a call needs it. */
export class Link {
  readonly settings: Settings;
  readonly catalogue: Catalogue = new Catalogue(this);
  /** Why the server can't be used at present. */
  problem: string | undefined;
  readonly #keeper: Keeper;
  #connection: Connection | undefined;
  #startup: Promise<unknown> | undefined;
  #refreshing: Promise<void> | undefined;
  #changed = false;
  #requests = 0;
  #failures = 0;
  #retryAt = 0;
  #idle: NodeJS.Timeout | undefined;

  constructor(settings: Settings, keeper: Keeper) {
    this.settings = settings;
    this.#keeper = keeper;
  }

  get busy(): boolean {
    return this.#requests > 0;
  }

  /** Readies the tools for a turn. Only the first attempt to connect is waited for; later ones run beside the turn. */
  async prepare(waitMs: number): Promise<void> {
    if (!this.#startup) {
      this.problem = 'it is still connecting. Its tools join when it is ready.';
      this.#startup = atMost(waitMs, this.#warmUp());
    } else if (this.#failures) {
      if (!this.#connection && Date.now() >= this.#retryAt) void this.#warmUp();
    } else if (this.settings.client && !this.problem && !this.#refreshing) {
      // The notifications of the host's client go to the host.
      await atMost(
        REFRESH_WAIT_MS,
        this.#warmUp().then(() => this.#refresh()),
      );
    }
    await this.#startup;
  }

  /** Makes a request, connecting first if need be. If the server may have acted and not answered, throws `OutcomeUnknown`. */
  async request<T>(requester: Requester, send: (wire: Wire) => Promise<T>): Promise<T> {
    return this.#hold(async () => {
      for (let retried = false; ; retried = true) {
        const connection = this.#open();
        // The cause can hold a server's stderr, which is for the host and not for the model or the log.
        const wire = await connection.ready.catch((cause: unknown) => {
          requester.warn(`The MCP server "${this.settings.name}" is unavailable: ${messageOf(cause)}`);
          throw new Error(`the MCP server "${this.settings.name}" is unavailable.`, { cause });
        });
        requester.signal.throwIfAborted();
        try {
          const isLost = (error: unknown) => wire.classify(error) === 'lost';
          const result = await connection.questions.during(requester, () => send(wire), isLost);
          // A call that changes the tools shows them at the next step.
          if (this.#refreshing) await atMost(REFRESH_WAIT_MS, this.#refreshing);
          return result;
        } catch (error) {
          const kind = wire.classify(error);
          if (kind === 'lost')
            throw new OutcomeUnknown(`The MCP server "${this.settings.name}" gave no answer: ${messageOf(error)}`);
          if (kind === 'refused' || retried) throw error;
          this.disconnect(connection);
        }
      }
    });
  }

  disconnect(connection = this.#connection): void {
    if (!connection || connection !== this.#connection) return;
    this.#connection = undefined;
    clearTimeout(this.#idle);
    connection.abort.abort();
    this.#keeper.released(
      this,
      connection.wire.then((wire) => wire.close()).catch(() => {}),
    );
  }

  #warmUp(): Promise<unknown> {
    return this.#hold(() => this.#open().ready).catch(() => {});
  }

  async #hold<T>(work: () => Promise<T>): Promise<T> {
    this.#requests++;
    try {
      this.#keeper.used(this);
      return await work();
    } finally {
      if (!--this.#requests && this.#connection) {
        clearTimeout(this.#idle);
        this.#idle = setTimeout(() => this.busy || this.disconnect(), this.#keeper.idleMs).unref();
        if (this.#connection.questions.blocked) this.disconnect();
      }
    }
  }

  #open(): Connection {
    if (this.#connection) return this.#connection;
    this.#keeper.used(this);
    const { settings } = this;
    const questions = new Questions(settings.name);
    const abort = new AbortController();
    const wire = settings.client
      ? Promise.resolve(borrow(settings.client))
      : import('./connect.js').then(({ connect }) =>
          connect(settings, {
            signal: abort.signal,
            onToolsChanged: () => void this.#refresh(),
            onQuestion: (params) => questions.answer(params),
            onClose: () => this.disconnect(connection),
          }),
        );
    const ready = wire
      .then(async (opened) => {
        await this.catalogue.load(opened);
        this.problem = undefined;
        this.#failures = 0;
        return opened;
      })
      .catch((error: unknown) => {
        const cause = error instanceof Error && error.cause instanceof Error && settings.url ? error.cause : undefined;
        this.problem = messageOf(error) + (cause ? ` (${cause.message})` : '');
        this.#retryAt = Date.now() + Math.min(LAST_RETRY_MS, FIRST_RETRY_MS * 2 ** this.#failures++);
        this.disconnect(connection);
        throw error;
      });
    const connection: Connection = { wire, ready, questions, abort };
    return (this.#connection = connection);
  }

  /** Lists the tools again, once for any number of notifications that come meanwhile. */
  #refresh(): Promise<void> {
    this.#changed = true;
    return (this.#refreshing ??= (async () => {
      do {
        this.#changed = false;
        const wire = await this.#connection?.ready.catch(() => undefined);
        if (wire)
          await this.catalogue
            .load(wire)
            .catch((error: unknown) => this.catalogue.report(`couldn't list its tools again: ${messageOf(error)}`));
      } while (this.#changed);
      this.#refreshing = undefined;
    })());
  }
}
