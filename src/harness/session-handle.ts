import { randomUUID } from 'node:crypto';
import { HarnessError } from '../common/harness-error.js';
import { isRecord, toJson } from '../common/json.js';
import { compileSchema, type Schema } from '../common/schema.js';
import { blobsOf, type Blobs } from '../session/blobs.js';
import { storeInput } from '../session/content.js';
import type { Input } from '../session/entries.js';
import { readItems } from '../session/items.js';
import { SessionLog, storeFailed } from '../session/log.js';
import { HOST } from '../session/scope.js';
import type { Session, SubmitOptions } from '../session/session.js';
import type { SessionKey } from '../session/store.js';
import { exportMessages, importMessages, readRequest, readTranscript } from '../session/transcript.js';
import { tighter, type Actor, type Limits, type Receipt, type TurnResult } from '../session/types.js';
import { fitContext } from '../turn/fit-context.js';
import { closedError } from '../turn/run.js';
import { accept, appendHistory, creation, requestCancel, respond, type Origin } from './commands.js';
import { forkSession } from './fork.js';
import type { LiveSession, SessionRuntime } from './live-session.js';
import { checkPrices } from './options.js';
import { runPluginCommand } from './plugin-command.js';
import { relayOf, reportToRoot } from './reports.js';
import { isOpen, resultOf, whereIs } from './results.js';
import { rewind } from './rewind.js';
import { check } from './session-arguments.js';
import { viewOf } from './view.js';
import { watch } from './watch.js';

const DEFAULT_MAX_QUEUE = 1000;

/** Wraps the wait for a result, so that a parent can give up its concurrency slot meanwhile. */
type Awaiting = <T>(waiting: Promise<T>) => Promise<T>;

const plainly: Awaiting = (waiting) => waiting;

export const receiptOf = <Output>(
  runtime: SessionRuntime,
  key: SessionKey,
  commandId: string,
  duplicate: boolean,
  output?: Schema,
  awaiting = plainly,
): Receipt<Output> => ({
  commandId,
  duplicate,
  result: () =>
    awaiting(runtime.use(key, (live) => resultOf(live, commandId, { output }))) as Promise<TurnResult<Output>>,
});

/** JSON has no Infinity, and leaving a limit out would bring the harness's own back. */
const storable = (limits: Limits): Limits =>
  Object.fromEntries(
    Object.entries(limits).map(([name, value]) => [name, value && Math.min(value as number, Number.MAX_SAFE_INTEGER)]),
  );

/** A handle holds a session's key and nothing of its state. */
export function sessionHandle(
  runtime: SessionRuntime,
  key: SessionKey,
  origin: Origin = {},
  awaiting = plainly,
): Session {
  const use = <T>(work: (live: LiveSession) => Promise<T>) => runtime.use(key, work);
  const { runTurns } = runtime.options;
  // What plugins submit, such as a child's result, is never refused.
  const maxQueue = origin.uid ? Infinity : (runtime.options.maxQueue ?? DEFAULT_MAX_QUEUE);

  async function enqueue<Output>(
    options: SubmitOptions<Output>,
    body: (blobs: Blobs) => Promise<Pick<Input, 'content' | 'call'>>,
  ) {
    check('submit', options);
    checkPrices(runtime.options, options.limits);
    const { id = randomUUID(), actor, output } = options;
    // Only the host can lift its own limits.
    const limits =
      options.limits && storable(tighter(options.limits, origin.uid || origin.lineage ? runtime.settings.limits : {}));
    const duplicate = await use((live) => {
      const prepare = async (blobs: Blobs) => {
        const schema = output && (await compileSchema(output));
        const input = { ...(await body(blobs)), ...toJson<object>({ actor, limits, output: schema?.json }) };
        if (schema) live.outputSchemas.set(id, schema);
        return input;
      };
      return accept(live, id, prepare, { ...options, origin, maxQueue });
    });
    return receiptOf<Output>(runtime, key, id, duplicate, output, awaiting);
  }

  const session: Session = {
    id: key.id,
    on: runtime.events.ofSession(key),
    submit: (input, options = {}) => enqueue(options, async (blobs) => ({ content: await storeInput(input, blobs) })),
    run: async (input, options) => (await session.submit(input, options)).result(),
    async call(tool, input, { resultTokens, ...options } = {}) {
      check('call', { tool, resultTokens });
      if (!isRecord(input)) throw new HarnessError('invalid_input', "A call's input must be an object.");
      return enqueue(options, async () => ({
        content: [],
        call: { tool, input: toJson(input) },
        ...toJson<object>({ resultTokens, needs: runtime.agents.hasAdded(tool) ? tool : undefined }),
      }));
    },
    async respond(requestId, answer) {
      check('respond', { requestId, answer });
      const id = await use(({ log }) => relayOf(log, requestId));
      if (id !== undefined) {
        const receipt = await sessionHandle(runtime, { ...key, id }).respond(requestId, answer);
        await use((root) =>
          runtime.use({ ...key, id }, (child) => child.log.refresh().then(() => reportToRoot(child.log, root.log))),
        );
        return receipt;
      }
      const { turnId, duplicate } = await use((live) => respond(live, requestId, answer));
      return { ...receiptOf(runtime, key, turnId, duplicate, undefined, awaiting), commandId: requestId };
    },
    async cancel(options = {}) {
      check('cancel', options);
      await use(async (live) => {
        const turnId = await requestCancel(live, options.turnId);
        if (turnId !== undefined && runTurns !== false) await live.until((state) => !isOpen(state, turnId));
      });
    },
    async append(messages, options = {}) {
      check('append', options);
      const { id = randomUUID() } = options;
      await use((live) => appendHistory(live, id, (blobs) => importMessages(messages, id, blobs), origin));
    },
    messages: () => use(async ({ log }) => exportMessages(await readTranscript(log), blobsOf(log.store, key))),
    view: () =>
      use(async (live) => {
        await live.look();
        return viewOf(
          key.id,
          live.log.state,
          live.log.state.uid ? await runtime.agents.plugins(live.services(HOST).session) : [],
        );
      }),
    watch: (options = {}) => watch(runtime, key, options),
    async items(options = {}) {
      check('items', options);
      return use(async ({ log }) =>
        readItems(log, options.before ?? (await log.refresh(), log.state.seq + 1), options.steps ?? 50),
      );
    },
    async result(commandId, options = {}) {
      check('result', { ...options, commandId });
      const { childId, turnId = commandId } = await use(({ log }) => whereIs(log, commandId));
      if (childId !== undefined) return sessionHandle(runtime, { ...key, id: childId }).result(commandId, options);
      return awaiting(use((live) => resultOf(live, turnId, options)));
    },
    resume: () => use((live) => live.takeUp().then(() => (live.owned ? { stopped: live.running } : undefined))),
    requestAt: (seq) => use(({ log }) => readRequest(log, seq)),
    async *entries({ after = 0 } = {}) {
      if (runtime.closing.closed.aborted) throw closedError();
      yield* new SessionLog(runtime.store, key).entries(after);
    },
    command: <Result>(name: string, input?: unknown, { actor }: { actor?: Actor } = {}) =>
      use((live) => {
        const result = live.pluginCommand.then(() => runPluginCommand(runtime, live, { name, input, actor, origin }));
        live.pluginCommand = result.catch(() => {});
        return result as Promise<Result>;
      }),
    async fork(options = {}) {
      check('fork', options);
      const { id = randomUUID(), afterTurn } = options;
      await use(({ log }) => forkSession(log, id, afterTurn));
      return sessionHandle(runtime, { ...key, id });
    },
    async rewind(options) {
      check('rewind', options);
      return use((live) => live.betweenTurns((run) => rewind(run, options.beforeTurn)));
    },
    async setMode(mode, options = {}) {
      check('setMode', { ...options, mode });
      await use(({ log }) =>
        log.transact((state) => {
          if (state.lineage ?? origin.lineage)
            throw new HarnessError('invalid_options', 'A child session has the mode of its root.');
          return [...creation(state, origin), { type: 'mode.set', mode, ...toJson<object>(options) }];
        }),
      );
    },
    compact: () => use((live) => live.betweenTurns((run) => fitContext(run, 'manual'))),
    delete: () =>
      use(async ({ log }) => {
        await log.refresh();
        for (const id of log.state.children) await sessionHandle(runtime, { ...key, id }).delete();
        await runtime.store.delete(key).catch(storeFailed);
        await log.refresh();
      }),
  };
  return session;
}
