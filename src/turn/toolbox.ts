import { digest } from '../common/json.js';
import { estimateTokens } from '../common/text.js';
import { RECALL, recallTool } from '../context/recall.js';
import { SUBMIT_RESULT } from '../session/state.js';
import type { Tools } from '../tools/tool.js';
import { readyTools, type ReadyTool, type ToolSource, type ToolSpec } from '../tools/toolset.js';
import type { Agent, TurnHost } from './host.js';
import { outputTool } from './output-tool.js';

/** The tools of a step, and the part of a request that comes before the conversation. */
export interface Toolbox {
  tools: ReadonlyMap<string, ReadyTool>;
  specs: ToolSpec[];
  /** The tools whose results pruning leaves. */
  keepResults: string[];
  /** Of the instructions and the tools. */
  digest: string;
  toolTokens: number;
  instructionTokens: number;
  /** What it was built from. It stays until one of these is another object. */
  sources: unknown[];
}

export const emptyToolbox: Toolbox = {
  tools: new Map(),
  specs: [],
  keepResults: [],
  digest: '',
  toolTokens: 0,
  instructionTokens: 0,
  sources: [],
};

interface Holder {
  host: TurnHost;
  agent?: Agent;
  toolbox: Toolbox;
}

/** The name under which the core's own tools run. */
const CORE = 'turnkeep';

/** Rebuilds the run's toolbox if a registry has changed, or the core has a tool to add. */
export function refreshToolbox(run: Holder): Promise<void> | undefined {
  const { toolSources } = run.agent!;
  const sources: unknown[] = toolSources.map(({ registry }) => registry.list());
  sources.push(run.host.log.state.abridged);
  return sources.every((source, index) => source === run.toolbox.sources[index]) ? undefined : rebuild(run, sources);
}

async function rebuild(run: Holder, sources: unknown[]): Promise<void> {
  const { toolSources, offers, policy, instructions } = run.agent!;
  const { abridged, turn, context } = run.host.log.state;
  const given: ToolSource[] = toolSources.map(({ plugin }, index) => ({ plugin, tools: sources[index] as Tools }));
  const core: Tools = {};
  if (abridged) core[RECALL] = recallTool;
  if (turn?.input.output) core[SUBMIT_RESULT] = outputTool(turn.input.output, run.host.outputSchema(turn.id));
  const tools = await readyTools([...given, { plugin: CORE, tools: core }], context);
  for (const message of policy.check?.(tools) ?? []) run.host.emit('warning', { message });
  const offered = [...tools.values()].filter(
    ({ name, plugin, tool }) => (plugin === CORE || offers(name)) && (!tool.direct || turn?.input.call),
  );
  run.toolbox = {
    tools: offered.length === tools.size ? tools : new Map(offered.map((tool) => [tool.name, tool])),
    specs: offered.map(({ spec }) => spec),
    keepResults: offered.filter(({ tool }) => tool.keepResults).map(({ name }) => name),
    digest: digest(instructions + offered.map((tool) => tool.digest).join()),
    toolTokens: offered.reduce((sum, { tokens }) => sum + tokens, 0),
    instructionTokens: estimateTokens(instructions),
    sources,
  };
}
