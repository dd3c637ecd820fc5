import { messageOf, type Scope } from 'turnkeep';
import type { Handler, HookEvent } from './declaration.js';
import { runProcess } from './hook-process.js';
import { replyOf, type Reply } from './reply.js';

export interface RunnerSettings {
  /** A real path. */
  cwd: string;
  env?: Record<string, string>;
  /** Throws if no hook may run now. */
  verify?: () => Promise<void>;
}

/** Runs the hooks of one declaration. */
export class HookRunner {
  readonly cwd: string;
  readonly #handlers: Handler[];
  readonly #settings: RunnerSettings;

  constructor(handlers: Handler[], settings: RunnerSettings) {
    this.cwd = settings.cwd;
    this.#handlers = handlers;
    this.#settings = settings;
  }

  of(...events: HookEvent[]): Handler[] {
    return this.#handlers.filter(({ event }) => (events as string[]).includes(event));
  }

  /** Rejects if the hook fails, unless its answer doesn't count. */
  async run(handler: Handler, scope: Scope, fields: object): Promise<Reply> {
    if (handler.obstacle) return {};
    const { cwd, env, verify } = this.#settings;
    const { session, actor, signal } = scope;
    const event = {
      session_id: session.rootId ?? session.id,
      transcript_path: '',
      cwd,
      hook_event_name: handler.event,
      agent_id: session.parentId && session.id,
      tenant: session.tenant,
      actor,
      ...fields,
    };
    try {
      await verify?.();
      const variables = { CLAUDE_PROJECT_DIR: cwd, ZCODE_PROJECT_DIR: cwd, ...env };
      const reply = replyOf(await runProcess(handler, `${JSON.stringify(event)}\n`, { cwd, env: variables, signal }));
      if (reply.message) scope.warn(reply.message);
      return handler.ignored ? {} : reply;
    } catch (cause) {
      const error = new Error(`A ${handler.event} hook failed: ${messageOf(cause)}`, { cause });
      if (!signal.aborted) scope.warn(`${error.message}\nIts command: ${handler.command}`);
      if (handler.ignored) return {};
      throw error;
    }
  }

  /** For an event that no failure may hold up. `run` has reported the failure. */
  attempt(handler: Handler, scope: Scope, fields: object): Promise<Reply> {
    return this.run(handler, scope, fields).catch(() => ({}));
  }

  /** Attempts the hooks of an event that match `subject`, side by side. */
  all(event: HookEvent, subject: string, scope: Scope, fields: object): Promise<Reply[]> {
    const matching = this.of(event).filter((handler) => handler.matches(subject));
    return Promise.all(matching.map((handler) => this.attempt(handler, scope, fields)));
  }
}

/** Cancels the turn if one of the replies asks for that. */
export async function haltIfAsked({ self, signal, warn }: Scope, replies: Reply[]): Promise<void> {
  const reason = replies.find(({ halt }) => halt)?.halt;
  if (!reason || signal.aborted) return;
  warn(`A hook stopped the turn: ${reason}`);
  // A cancel may wait for the turn's end, which waits for this hook.
  await Promise.race([
    self.cancel(),
    new Promise((resolve) => signal.addEventListener('abort', resolve, { once: true })),
  ]);
}

export const joined = (texts: (string | undefined)[]): string => texts.filter(Boolean).join('\n\n');
