import type { ToolMetrics } from 'turnkeep/metrics';
import { counted, percent } from '../common/format.js';
import { toneOf } from '../common/parts.js';

const STATUSES = ['ok', 'error', 'unknown', 'denied', 'cancelled'] as const;

/** Denied and cancelled calls are grey, since they don't count against a tool. */
const classOf = (status: (typeof STATUSES)[number]) => (status === 'denied' ? 'plain' : toneOf(status));

export const ToolSuccess = ({ tools }: { tools: ToolMetrics[] }) => (
  <figure class="card chart wide" aria-label="Tool success">
    <h2>
      Tool success <small>Denied and cancelled calls don't count</small>
    </h2>
    {!tools.length && <p class="notice muted">No call has ended yet.</p>}
    {tools.map((tool) => (
      <div class="tool" key={tool.tool}>
        <code class="clip">{tool.tool}</code>
        <span class="meter">
          {STATUSES.filter((status) => tool[status]).map((status) => (
            <i
              class={classOf(status)}
              title={`${tool[status]} ${status}`}
              style={{ width: `${(100 * tool[status]) / tools[0]!.calls}%` }}
            />
          ))}
        </span>
        <b>{percent(tool.successRate)}</b>
        <small>{counted(tool.calls, 'call')}</small>
      </div>
    ))}
  </figure>
);
