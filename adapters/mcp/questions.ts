import type { ElicitRequestFormParams, ElicitResult } from '@modelcontextprotocol/sdk/types.js';
import { compileSchema, type Scope, type ToolContext } from 'turnkeep';

/** Whoever makes a request. Only a tool call can ask a person. */
export type Requester = Scope & Partial<Pick<ToolContext, 'ask'>>;

const MAX_ATTEMPTS = 3;
const SEVERAL = Symbol('several owners');

const ownerOf = ({ session, actor }: Requester) => JSON.stringify([session.id, actor?.id]);

/**
 * Takes one connection's elicitations to the right person. An elicitation doesn't name the request that caused it, so
 * it is asked only if all the work that the server may be doing has one owner.
 */
export class Questions {
  /** Whether abandoned work has kept a question from being asked. Only a new connection clears that. */
  blocked = false;
  readonly #server: string;
  readonly #running: Requester[] = [];
  #abandonedBy: string | typeof SEVERAL | undefined;

  constructor(server: string) {
    this.#server = server;
  }

  async during<T>(requester: Requester, work: () => Promise<T>, isLost: (error: unknown) => boolean): Promise<T> {
    this.#running.push(requester);
    try {
      return await work();
    } catch (error) {
      const owner = ownerOf(requester);
      if (isLost(error)) this.#abandonedBy = (this.#abandonedBy ?? owner) === owner ? owner : SEVERAL;
      throw error;
    } finally {
      this.#running.splice(this.#running.indexOf(requester), 1);
    }
  }

  async answer(params: ElicitRequestFormParams): Promise<ElicitResult> {
    const requester = this.#running.at(-1);
    if (!requester?.ask) return { action: 'cancel' };
    const owner = ownerOf(requester);
    const haunted = (this.#abandonedBy ?? owner) !== owner;
    if (!haunted && this.#running.every((other) => ownerOf(other) === owner))
      return this.#ask(requester.ask, params).catch(() => ({ action: 'cancel' }));
    this.blocked ||= haunted;
    requester.warn(
      `A question from the MCP server "${this.#server}" was dismissed, as it could be meant for another session or actor. Set share: "session" for this server.`,
    );
    return { action: 'cancel' };
  }

  async #ask(ask: ToolContext['ask'], { message, requestedSchema }: ElicitRequestFormParams): Promise<ElicitResult> {
    const form = await compileSchema(requestedSchema);
    const defaults = Object.fromEntries(
      Object.entries(requestedSchema.properties).flatMap(([key, field]) =>
        field.default === undefined ? [] : [[key, field.default]],
      ),
    );
    const input = { server: this.#server, message, schema: requestedSchema };
    let reason = message;
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const { approve, value = {} } = await ask({ kind: 'question', input, reason });
      if (approve === false) return { action: 'decline' };
      const content = typeof value === 'object' && !Array.isArray(value) ? { ...defaults, ...value } : value;
      const { problems } = await form.parse(content);
      if (problems === undefined) return { action: 'accept', content: content as ElicitResult['content'] };
      reason = `${message}\nThe last answer doesn't fit the form:\n${problems}`;
    }
    return { action: 'cancel' };
  }
}
