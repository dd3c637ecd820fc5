import type { SessionView } from 'turnkeep';
import type { Run } from '../../runs.js';
import { Request } from '../chat/request.js';
import { duration } from '../common/format.js';
import { useRead, useTick } from '../common/hooks.js';
import { Await, Badge, Code, Empty, Failure, Fold } from '../common/parts.js';
import { Graph } from './graph.js';

/** A node that starts changes nothing in the log, so a run under way is polled. */
const POLL_MS = 500;

export function Runs({ view }: { view: SessionView }) {
  const tick = useTick(view.status === 'running' ? POLL_MS : undefined);
  return (
    <Await read={useRead('runs', { id: view.id }, `${view.revision} ${tick}`)}>
      {(runs) =>
        runs.length ? (
          <div class="scroll page">
            {runs.map((run) => (
              <RunCard key={run.callId} run={run} view={view} />
            ))}
          </div>
        ) : (
          <Empty title="No workflow has run here">
            With the <code>workflows()</code> plugin, a model can direct several agents by a script. Its graph appears
            here.
          </Empty>
        )
      }
    </Await>
  );
}

function RunCard({ run, view }: { run: Run; view: SessionView }) {
  const { tool, status, ms, graph, activities, script, output, problem, requestIds } = run;
  const asked = view.pending.filter(({ id }) => requestIds.includes(id));
  const tracked = !!activities || status === 'denied' || asked.some((request) => request.tool === tool);
  const done = activities?.reduce((sum, activity) => sum + activity.done, 0);
  return (
    <>
      <section class="card stack run">
        <h2>
          {tool} <Badge status={status} />
          <small>{[done !== undefined && `${done} done`, ms && duration(ms)].filter(Boolean).join(' · ')}</small>
        </h2>
        <Failure error={problem ? { message: problem } : undefined} />
        {graph && (
          <Graph
            graph={graph}
            tracked={tracked}
            unsettled={status === 'running' || status === 'waiting' ? status : 'stopped'}
          />
        )}
        {!tracked && !problem && <p class="notice muted">Progress shows only for runs that this workbench saw.</p>}
        {script && (
          <Fold summary="Script">
            <Code text={script} />
          </Fold>
        )}
        {output && (
          <Fold summary="Result" open>
            <Code text={output} />
          </Fold>
        )}
      </section>
      {asked.map((request) => (
        <Request key={request.id} request={request} session={view.id} />
      ))}
    </>
  );
}
