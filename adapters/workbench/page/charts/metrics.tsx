import type { Metrics as Totals } from 'turnkeep/metrics';
import { amount, dollars, duration, percent } from '../common/format.js';
import { useRead } from '../common/hooks.js';
import { Await, Empty, Figures } from '../common/parts.js';
import { Bars } from './bars.js';
import { ToolSuccess } from './tools.js';

/** Of one session with its children, or of all. */
export function Metrics({ id, version }: { id?: string; version: unknown }) {
  return (
    <Await read={useRead('metrics', id ? { id } : {}, version)}>
      {(metrics) =>
        metrics.turns ? (
          <Charts {...metrics} />
        ) : (
          <Empty title="No turns to measure yet">Steps, tool success, cache hits and cost appear after a turn.</Empty>
        )
      }
    </Await>
  );
}

function Charts({ series, usage, compactions, time, ...totals }: Totals) {
  const figures = {
    Turns: amount(totals.turns),
    Steps: amount(totals.steps),
    Tokens: amount(usage.inputTokens + usage.outputTokens),
    'Model time': duration(time.modelMs),
    'Tool time': duration(time.toolMs),
    'Time waiting': duration(time.waitMs),
  };
  return (
    <div class="scroll page">
      <Figures figures={figures} />
      <div class="charts">
        <Bars
          title="Steps per turn"
          total={`${amount(totals.stepsPerTurn.mean)} on average`}
          turns={series}
          valueOf={(turn) => turn.steps}
          format={amount}
          none="No model has replied yet."
          tone="busy"
        />
        <Bars
          title="Cost"
          total={usage.costUsd === undefined ? '' : `${dollars(usage.costUsd)} in all`}
          turns={series}
          valueOf={(turn) => turn.usage.costUsd}
          format={dollars}
          none="No cost is known. The modelInfo option gives a model its prices."
          tone="layer-tools"
        />
        <Bars
          title="Cache hits"
          total={`${percent(totals.cacheHitRate)} of input tokens`}
          turns={series}
          valueOf={(turn) => turn.cacheHitRate}
          format={percent}
          top={1}
          none="The provider has reported no cached tokens."
          tone="good"
        />
        <Bars
          title="Compactions"
          total={`${compactions.prunes} by pruning, ${compactions.summaries} by summary`}
          turns={series}
          valueOf={(turn) => turn.compactions}
          format={amount}
          none="None of these turns needed one."
          tone="layer-archive"
        />
        <ToolSuccess tools={totals.tools} />
      </div>
      <small>Each bar is a turn, oldest first{series.length < totals.turns && `, of the last ${series.length}`}.</small>
    </div>
  );
}
