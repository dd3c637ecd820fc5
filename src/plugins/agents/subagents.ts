import { hash } from 'node:crypto';
import { resolve } from 'node:path';
import type { LanguageModel } from 'ai';
import {
  checkOptions,
  clipMiddle,
  definePlugin,
  defineTool,
  followChild,
  HarnessError,
  roleShape,
  shapes,
  type Outcome,
  type Plugin,
  type PluginState,
  type Role,
  type Scope,
  type SessionView,
  type Shape,
  type ToolContext,
  type Tools,
  type TurnResult,
} from 'turnkeep';
import { z } from 'zod';
import { loadRoles } from './role-files.js';

export interface SubagentsOptions {
  /** Beside the built-in `general` and `explore`. */
  roles?: Record<string, Role>;
  /** Folders of roles as Markdown files. */
  dirs?: string[];
  /** The models that those files may name. */
  models?: Record<string, LanguageModel>;
  /** How many generations of sub-agents there may be. Default: 2. */
  maxDepth?: number;
  /** How many tasks an agent may hand out between two inputs from its user. Default: 30. */
  maxAgents?: number;
}

/** The shape of {@link SubagentsOptions}. */
export const subagentsShape: Shape = shapes.object({
  roles: shapes.map(roleShape),
  dirs: shapes.list(shapes.string),
  models: shapes.map(roleShape.properties!.model!),
  maxDepth: { ...shapes.count, maximum: 8, title: 'a whole number from 1 to 8' },
  maxAgents: shapes.count,
});

/** A sub-agent in `view().plugins.subagents`. */
export type SubagentSummary = {
  id: string;
  sessionId: string;
  /** The session that gets its report. In a fork, that is still the original. */
  parentId: string;
  role: string;
  /** The start of its latest task. */
  task: string;
  background: boolean;
  /** The turn that gave it that task. Cancelling that turn stops it. */
  turnId: string;
  status: 'running' | 'finished' | 'stopped';
};

const AGENT = 'agent ';
const REPORT = 'agent-report ';
const MAX_REPORT_TOKENS = 8000;
const MAX_IN_VIEW = 50;

const BRIEF =
  'You are a sub-agent. Another agent gave you your task, and sees only your last reply, so make that a complete report: what you found or did, with exact names and paths, and what you could not do.';

const runSchema = z.object({
  role: z.string(),
  task: z
    .string()
    .min(1)
    .describe('All that it needs to know, and what to report. It sees nothing of this conversation.'),
  background: z.boolean().optional().describe('Go on at once. Its report comes later, as a message after your turn.'),
});
const messageSchema = z.object({ id: z.string(), message: z.string().min(1) });
const stopSchema = z.object({ id: z.string() });

// Everything that a sub-agent does passes its own pipeline, under this session's rules and limits.
const delegates = { effect: 'idempotent', internal: true, parallel: true, timeoutMs: Infinity } as const;

/** Adds `run_agent`, `message_agent` and `stop_agent`. A sub-agent is a child session with a fresh context. */
export function subagents(options: SubagentsOptions = {}): Plugin {
  checkOptions(options, subagentsShape, 'subagents');
  const { dirs = [], models, maxDepth = 2, maxAgents = 30 } = options;

  /** Gives a task to a new or an earlier sub-agent. It is safe to repeat, since the call's key names the command. */
  async function assign(
    agent: Omit<SubagentSummary, 'sessionId' | 'parentId' | 'task' | 'turnId' | 'status'>,
    task: string,
    context: ToolContext,
  ): Promise<string> {
    const { state, idempotencyKey, actor } = context;
    const key = shortHash(idempotencyKey);
    const isAssigned = () => state.get<string[]>('assigned')?.includes(key);
    const isNew = !isAssigned();
    if (isNew) {
      // The place is taken inside a commit, so parallel calls can't all get the last one.
      state.update<string[]>('assigned', (keys = []) => (keys.length < maxAgents ? [...keys, key] : keys));
      await state.save();
      if (!isAssigned())
        throw new Error(`you have handed out ${maxAgents} tasks, which is the limit. Do the rest yourself.`);
    }
    const child = await context.child(agent.id, { role: agent.role, background: agent.background });
    if (isNew || !state.get(AGENT + agent.id)) {
      const summary: SubagentSummary = {
        ...agent,
        sessionId: child.id,
        parentId: context.session.id,
        task: task.slice(0, 200),
        turnId: context.turnId,
        status: 'running',
      };
      state.set(AGENT + agent.id, summary);
      await state.save();
    }
    const receipt = await child.submit(task, {
      id: idempotencyKey,
      actor,
      whenBusy: agent.background ? 'steer' : 'queue',
    });
    if (agent.background)
      return `Agent ${agent.id} is at work. Its report will come as a message after your turn, so don't wait or poll for it.`;
    const result = await followChild(context, child, receipt).finally(() => setStatus(state, agent.id, 'finished'));
    if (result.status !== 'completed') throw new Error(reportOf(agent.id, result));
    return reportOf(agent.id, result);
  }

  const runAgent = (roles: [string, Role][]) =>
    defineTool({
      ...delegates,
      description: `Hands a task to a sub-agent with a fresh context, and gives its report. Use it for wide searches and for self-contained work, not for what one or two calls can do. Several calls in one reply run in parallel, so don't give two of them the same files to change. The roles:\n${roles.map(([name, { description }]) => `- ${name}: ${description}`).join('\n')}`,
      inputSchema: runSchema,
      targets: ({ role }) => [role],
      execute({ role, task, background = false }, context) {
        if (!roles.some(([name]) => name === role))
          throw new Error(`there is no role "${role}". The roles are: ${roles.map(([name]) => name).join(', ')}.`);
        // A sub-agent ends with its task, so nobody would be there to take a later report.
        return assign(
          { id: shortHash(context.idempotencyKey), role, background: background && !context.session.parentId },
          task,
          context,
        );
      },
    });

  const others: Tools = {
    message_agent: defineTool({
      ...delegates,
      description:
        'Sends a message to a sub-agent that you started, which keeps its context. A background one takes it in as it works, and reports later. Any other answers now.',
      inputSchema: messageSchema,
      execute: ({ id, message }, context) => assign(known(context.state, id), message, context),
    }),
    stop_agent: defineTool({
      ...delegates,
      description: 'Stops a background sub-agent. What it has done stays done, and it sends no report.',
      inputSchema: stopSchema,
      async execute({ id }, context) {
        await stop(known(context.state, id), context);
        return `Agent ${id} is stopped.`;
      },
    }),
  };

  return definePlugin({
    name: 'subagents',
    configPaths: dirs.map((dir) => resolve(dir)),
    async roles({ warn }) {
      const loaded = await Promise.all(dirs.map((dir) => loadRoles(dir, { models, warn })));
      return Object.assign({}, ...loaded, options.roles) as Record<string, Role>;
    },
    prompt: ({ session }) => session.parentId && BRIEF,
    tools: ({ session, roles }) =>
      (session.depth ?? 0) < maxDepth
        ? { run_agent: runAgent([...roles].filter(([, role]) => role.description)), ...others }
        : {},
    view: (state) =>
      agentsIn(state).filter(({ status }, at, all) => status === 'running' || at >= all.length - MAX_IN_VIEW),
    hooks: {
      async onInput({ commandId, state, session, child }) {
        const [, id = '', ending] = commandId.split(' ');
        if (commandId.startsWith(REPORT))
          return void setStatus(state, id, ending === 'cancelled' ? 'stopped' : 'finished');
        if (state.get('assigned')) state.delete('assigned');
        // A rewind can take back a report, which is never sent again.
        for (const { id, role, parentId, status, background } of agentsIn(state)) {
          if (status !== 'running' || !background || parentId !== session.id) continue;
          const agent = await child(id, { role, background });
          if ((await agent.view()).status === 'idle') setStatus(state, id, 'finished');
        }
        return undefined;
      },
      async afterTurn(scope) {
        const { session, parent, outcome, actor, state } = scope;
        if (outcome.status === 'cancelled') {
          for (const agent of agentsIn(state))
            if (agent.background && agent.status === 'running' && agent.turnId === outcome.turnId)
              await stop(agent, scope);
        }
        // A turn that is cut short takes its foreground children with it.
        if (outcome.status !== 'completed')
          for (const { id, status, background } of agentsIn(state))
            if (status === 'running' && !background) setStatus(state, id, 'stopped');
        if (!session.background) return;
        const id = session.id.split('/').at(-1)!;
        if (outcome.status === 'cancelled' && !awaitedIn(await parent!.view()).includes(id)) return;
        const report = clipMiddle(reportOf(id, outcome), MAX_REPORT_TOKENS).replaceAll(
          '</agent-report',
          '<\\/agent-report',
        );
        const text = `This is a report from a sub-agent, and not from the user.\n<agent-report>\n${report}\n</agent-report>`;
        // This hook may run twice, and the command's id makes the second time a duplicate.
        await parent!
          .submit(text, { id: `${REPORT}${id} ${outcome.status} ${shortHash(outcome.turnId)}`, actor })
          .catch((error: unknown) => {
            if (!(error instanceof HarnessError && error.code === 'not_found')) throw error;
          });
      },
    },
  });
}

/** The ids of the background sub-agents whose reports a session has yet to take. */
export const awaitedIn = ({ id: sessionId, plugins }: SessionView): string[] =>
  ((plugins.subagents ?? []) as SubagentSummary[]).flatMap(({ id, parentId, status, background }) =>
    background && parentId === sessionId && status === 'running' ? id : [],
  );

const agentsIn = (state: Pick<PluginState, 'get' | 'keys'>) =>
  state.keys().flatMap((key) => (key.startsWith(AGENT) ? state.get<SubagentSummary>(key)! : []));

const shortHash = (text: string) => hash('sha256', text).slice(0, 10);

function known(state: PluginState, id: string): SubagentSummary {
  const agent = state.get<SubagentSummary>(AGENT + id);
  if (agent) return agent;
  const ids = agentsIn(state).map((other) => other.id);
  throw new Error(
    `there is no agent "${id}". ${ids.length ? `Yours are: ${ids.slice(-20).join(', ')}.` : 'Start one with run_agent.'}`,
  );
}

function setStatus(state: PluginState, id: string, status: SubagentSummary['status']): void {
  if (state.get(AGENT + id)) state.update<SubagentSummary>(AGENT + id, (agent) => ({ ...agent!, status }));
}

function reportOf(id: string, result: TurnResult | Outcome): string {
  if (result.status === 'completed') return `Agent ${id} reports:\n${result.text || '(nothing)'}`;
  const how =
    result.status === 'failed'
      ? `failed: ${result.error.message}`
      : result.status === 'limit'
        ? `stopped unfinished at the ${result.limit} limit.`
        : 'was cancelled.';
  return `Agent ${id} ${how}${result.text && ` Its last words:\n${result.text}`}`;
}

/** Marks it first, so that the cancelled child sends no report. */
async function stop({ id, role, background }: SubagentSummary, scope: Scope): Promise<void> {
  setStatus(scope.state, id, 'stopped');
  await scope.state.save();
  const child = await scope.child(id, { role, background });
  for (const { id: turnId } of (await child.view()).queue) await child.cancel({ turnId });
  await child.cancel();
}
