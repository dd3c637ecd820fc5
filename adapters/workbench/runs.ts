import { createHarness, createWorkflowRunner, messageOf, type Session, type WorkflowRunner } from 'turnkeep';
import { timelineOf, type TimelineCall } from 'turnkeep/metrics';
import { graphOfActivities, graphOfScript, type RunGraph } from './run-graph.js';
import { isWorkflowTool, type Activity, type RunTracker } from './run-tracker.js';

const MAX_RUNS = 10;

/** A run of a workflow, as the page draws it. */
export interface Run extends Pick<TimelineCall, 'callId' | 'tool' | 'status' | 'output' | 'ms'> {
  /** The ids of the requests that it has made. */
  requestIds: string[];
  script?: string;
  graph?: RunGraph;
  /** Why a script has no graph. */
  problem?: string;
  /** Absent unless this workbench saw it run. */
  activities?: Activity[];
}

let checker: WorkflowRunner | undefined;

/** A runner adds its plugin to a harness, so this one gets a harness of its own, which never runs. */
const check = (script: string) =>
  (checker ??= createWorkflowRunner(createHarness({ model: 'none', runTurns: false }))).check(script);

/** A session's latest runs, newest first. */
export async function runsOf(session: Session, tracker: RunTracker): Promise<Run[]> {
  const { turns } = await timelineOf(session);
  const calls = turns.flatMap(({ steps }) => steps.flatMap((step) => step.calls));
  const latest = calls.filter(({ tool }) => isWorkflowTool(tool)).slice(-MAX_RUNS);
  return Promise.all(latest.reverse().map((call) => runOf(call, tracker.activitiesOf(session.id, call.callId))));
}

async function runOf(call: TimelineCall, activities: Activity[] | undefined): Promise<Run> {
  const { callId, tool, output, ms, requests } = call;
  const { script } = call.decision?.input ?? call.input;
  const run = { callId, tool, ...outcomeOf(call), output, ms, activities, requestIds: requests.map(({ id }) => id) };
  if (typeof script !== 'string') return { ...run, graph: activities && graphOfActivities(activities) };
  try {
    const { graph, diagnostics } = await check(script);
    const problem = diagnostics.map(({ line, message }) => `Line ${line}: ${message}`).join('\n');
    return { ...run, script, ...(problem ? { problem } : { graph: graphOfScript(graph, script, activities) }) };
  } catch (error) {
    return { ...run, script, problem: messageOf(error) };
  }
}

/** The call that holds a host's run ends well if the run stops at a limit, and says so in its result. */
function outcomeOf({ tool, status, output = '' }: TimelineCall): Pick<Run, 'status'> {
  return { status: tool !== 'run_workflow' && /^\{\s*"limit"/.test(output) ? 'error' : status };
}
