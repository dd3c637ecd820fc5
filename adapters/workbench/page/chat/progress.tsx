import type { SessionView } from 'turnkeep';
import type { Goal, SubagentSummary } from 'turnkeep/agents';
import type { Todo } from 'turnkeep/planning';
import { amount } from '../common/format.js';
import { Badge, Dot } from '../common/parts.js';
import { hrefOf } from '../route.js';

const LAYERS = { system: 'Instructions', tools: 'Tools', archive: 'Summary', working: 'History', task: 'This turn' };

interface Parts {
  planning?: { todos?: Todo[] };
  goals?: Goal;
  subagents?: SubagentSummary[];
}

/** Where the session stands: its goal, to-dos, sub-agents and context. */
export function Progress({ view }: { view: SessionView }) {
  const { planning: { todos = [] } = {}, goals: goal, subagents = [] } = view.plugins as Parts;
  if (!view.revision) return null;
  return (
    <aside class="progress" aria-label="Progress">
      {goal && (
        <section>
          <h2>
            Goal <Badge status={goal.status} />
          </h2>
          <p>{goal.objective}</p>
          <small>{goal.reason}</small>
        </section>
      )}
      {todos.length > 0 && (
        <section>
          <h2>
            To-dos
            <small>
              {todos.filter(({ status }) => status === 'completed').length} of {todos.length}
            </small>
          </h2>
          {todos.map(({ content, status }) => (
            <p class={`todo ${status}`}>
              <i role="img" aria-label={status.replace('_', ' ')} />
              {content}
            </p>
          ))}
        </section>
      )}
      {subagents.length > 0 && (
        <section>
          <h2>Sub-agents</h2>
          {subagents.map(({ sessionId, role, task, status }) => (
            <a class="row" href={hrefOf({ session: sessionId, tab: 'chat' })} title={task}>
              <Dot status={status} /> <b>{role}</b> <span class="clip">{task}</span>
            </a>
          ))}
        </section>
      )}
      <Context {...view.tokens} />
    </aside>
  );
}

function Context({ window, ...tokens }: SessionView['tokens']) {
  const layers = (Object.keys(LAYERS) as (keyof typeof LAYERS)[]).filter((layer) => tokens[layer]);
  const total = layers.reduce((sum, layer) => sum + tokens[layer], 0);
  if (!total) return null;
  return (
    <section>
      <h2 title="Estimated tokens of the next request">
        Context <small>{amount(total) + (window ? ` of ${amount(window)}` : '')}</small>
      </h2>
      <div class="meter">
        {layers.map((layer) => (
          <i class={`layer-${layer}`} style={{ width: `${(100 * tokens[layer]) / (window ?? total)}%` }} />
        ))}
      </div>
      {layers.map((layer) => (
        <p class="key">
          <i class={`dot layer-${layer}`} /> {LAYERS[layer]} <small>{amount(tokens[layer])}</small>
        </p>
      ))}
    </section>
  );
}
