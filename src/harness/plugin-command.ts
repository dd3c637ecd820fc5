import { HarnessError } from '../common/harness-error.js';
import { canonical } from '../common/json.js';
import type { Fact } from '../session/entries.js';
import { HOST } from '../session/scope.js';
import { contextOf, type SessionState } from '../session/state.js';
import { StateChanges } from '../session/state-changes.js';
import type { Actor } from '../session/types.js';
import { creation, type Origin } from './commands.js';
import type { LiveSession, SessionRuntime } from './live-session.js';

interface PluginCommand {
  name: string;
  input: unknown;
  actor?: Actor;
  origin: Origin;
}

/** Runs a plugin's command, and commits the state that it changes. */
export async function runPluginCommand(
  runtime: SessionRuntime,
  live: LiveSession,
  { name, input, actor, origin }: PluginCommand,
): Promise<unknown> {
  const { log } = live;
  await log.refresh();
  const context = origin.context === undefined ? contextOf(log.state, actor) : origin.context;
  const plugins = await runtime.agents.plugins({
    rootId: origin.lineage?.rootId,
    ...runtime.servicesOf(live, HOST, context).session,
  });
  const all = plugins.flatMap(({ name: plugin, commands = {} }) =>
    Object.entries(commands).map(([own, run]) => ({ name: `${plugin}.${own}`, plugin, run })),
  );
  const command = all.find((candidate) => candidate.name === name);
  if (!command)
    throw new HarnessError(
      'not_found',
      `No plugin has the command "${name}". There are: ${all.map((other) => other.name).join(', ') || 'none'}.`,
    );
  const news = (state: SessionState) => [...creation(state, origin, actor), ...described(state, origin, actor)];
  if (news(log.state).length) await log.transact(news);

  // Updates are worked out inside the commit, so that they build on what another process has written meanwhile.
  const changes = new StateChanges(log, (facts) => log.transact(({ uid }) => (uid ? facts() : [])));
  const services = runtime.servicesOf(live, command.plugin, context);
  const state = changes.of(command.plugin);
  // A command that runs another must not queue behind itself.
  const nested = <Result>(inner: string, given?: unknown) =>
    runPluginCommand(runtime, live, { name: inner, input: given, actor, origin }) as Promise<Result>;
  const result = await command.run(input as never, {
    ...services,
    self: { ...services.self, command: nested },
    actor,
    signal: runtime.closing.closed,
    state,
  });
  await state.save();
  return result;
}

/** Records a new context, for the turns that the command starts. */
const described = ({ contexts }: SessionState, { context }: Origin, actor?: Actor): Fact[] =>
  context === undefined || canonical(context) === canonical(contexts.get(actor?.id))
    ? []
    : [{ type: 'actor.described', actorId: actor?.id, context }];
