import { digest } from '../common/json.js';
import { estimateTokens } from '../common/text.js';
import { RECALL, recallTool } from '../context/recall.js';
import type { ContextBudget } from '../context/strategy.js';
import type { PermissionPolicy } from '../permissions/policy.js';
import { matchesWildcard } from '../permissions/rule.js';
import { SUBMIT_RESULT } from '../session/state.js';
import { LOADED, SEARCH_TOOLS, searchTool } from '../tools/search-tool.js';
import type { Tools } from '../tools/tool.js';
import { readyTools, type ReadyTool, type ToolSpec } from '../tools/toolset.js';
import type { Agent, ToolSettings, TurnHost } from './host.js';
import { outputTool } from './output-tool.js';

/** The tools of a step, and the part of a request that comes before the conversation. */
export interface Toolbox {
  /** All that can be called, whether or not their definitions are held back. */
  tools: ReadonlyMap<string, ReadyTool>;
  specs: ToolSpec[];
  /** The tools whose results pruning leaves. */
  keepResults: string[];
  /** Of the instructions and the tools. */
  digest: string;
  toolTokens: number;
  instructionTokens: number;
  warnings: string[];
  /** All that it was built from. It stays until one of these changes. */
  sources: unknown[];
}

export const emptyToolbox: Toolbox = {
  tools: new Map(),
  specs: [],
  keepResults: [],
  digest: '',
  toolTokens: 0,
  instructionTokens: 0,
  warnings: [],
  sources: [],
};

interface Holder {
  host: TurnHost;
  agent?: Agent;
  budget: ContextBudget;
  toolbox: Toolbox;
}

/** The name under which the core's own tools run. */
const CORE = 'turnkeep';
const MAX_DEFERRABLE_TOKENS = 5000;

/** Sessions with the same options share the toolbox that was built last. */
const latest = new WeakMap<PermissionPolicy, Toolbox>();

/** Rebuilds the run's toolbox if a registry has changed, or the core has a tool to add. */
export function refreshToolbox(run: Holder): Promise<void> | undefined {
  const { toolSources, offers, instructions } = run.agent!;
  const { abridged, turn, context, plugins } = run.host.log.state;
  const sources: unknown[] = toolSources.map(({ registry }) => registry.list());
  sources.push(
    abridged,
    plugins.get(CORE)?.get(LOADED),
    turn?.input.output,
    !turn?.input.call,
    run.budget.window,
    run.host.settings,
    offers,
    instructions,
    context,
  );
  return isBuiltFrom(run.toolbox, sources) ? undefined : replace(run, sources);
}

const isBuiltFrom = (toolbox: Toolbox, sources: unknown[]) =>
  sources.every((source, index) => source === toolbox.sources[index]);

async function replace(run: Holder, sources: unknown[]): Promise<void> {
  const { policy } = run.agent!;
  const shared = latest.get(policy);
  latest.set(policy, (run.toolbox = shared && isBuiltFrom(shared, sources) ? shared : await build(run, sources)));
  if (run.host.log.state.turn) for (const message of run.toolbox.warnings) run.host.emit('warning', { message });
}

async function build({ host, agent, budget }: Holder, sources: unknown[]): Promise<Toolbox> {
  const { toolSources, offers, policy, instructions } = agent!;
  const { abridged, turn, context, plugins, lineage } = host.log.state;
  const { toolSettings } = host.settings;
  const given = await readyTools(
    toolSources.map(({ plugin }, index) => ({ plugin, tools: sources[index] as Tools })),
    context,
  );
  const offered = [...given.values()]
    .filter(({ name, tool }) =>
      tool.direct
        ? turn?.input.call && !lineage
        : offers(name) && (toolSettings.enabled?.some((pattern) => matchesWildcard(pattern, name)) ?? true),
    )
    .map((ready) => withDeadline(ready, toolSettings));

  const deferrable = offered.filter(({ tool }) => tool.deferLoading);
  const holdsBack =
    tokensOf(deferrable) > (toolSettings.searchAboveTokens ?? Math.min(MAX_DEFERRABLE_TOKENS, budget.window / 10));
  const core: Tools = {};
  if (holdsBack) core[SEARCH_TOOLS] = searchTool(deferrable);
  if (abridged) core[RECALL] = recallTool;
  if (turn?.input.output) core[SUBMIT_RESULT] = outputTool(turn.input.output, host.outputSchema(turn.id));
  const own = await readyTools([{ plugin: CORE, tools: core }], context);
  const all = [...offered.filter(({ name }) => !own.has(name)), ...own.values()];

  const loaded = new Set(plugins.get(CORE)?.get(LOADED) as string[] | undefined);
  const shown = all.filter(({ name, tool }) => !holdsBack || !tool.deferLoading || loaded.has(name));
  return {
    tools: new Map(all.map((tool) => [tool.name, tool])),
    specs: shown.map(({ spec }) => spec),
    keepResults: all.filter(({ tool }) => tool.keepResults).map(({ name }) => name),
    digest: digest(instructions + shown.map((tool) => tool.digest).join()),
    toolTokens: tokensOf(shown),
    instructionTokens: estimateTokens(instructions),
    warnings: policy.check?.(new Map([...given, ...own])) ?? [],
    sources,
  };
}

const tokensOf = (tools: ReadyTool[]) => tools.reduce((sum, { tokens }) => sum + tokens, 0);

/** The longest pattern that matches sets the deadline. */
function withDeadline(ready: ReadyTool, { timeoutMs = {} }: ToolSettings): ReadyTool {
  const [pattern] = Object.keys(timeoutMs)
    .filter((key) => matchesWildcard(key, ready.name))
    .sort((a, b) => b.length - a.length);
  return pattern === undefined ? ready : { ...ready, tool: { ...ready.tool, timeoutMs: timeoutMs[pattern] } };
}
