import type { TurnMetrics } from 'turnkeep/metrics';
import { hrefOf } from '../route.js';

const MAX_LABELLED = 8;

interface Props {
  title: string;
  /** The figure over all turns. */
  total: string;
  turns: TurnMetrics[];
  valueOf(turn: TurnMetrics): number | undefined;
  format(value: number): string;
  /** The top of the scale. Default: the highest value. */
  top?: number;
  /** Shown where no turn has a value above zero. */
  none: string;
  tone: string;
}

/** One bar for each turn, which leads to the replay of its session. */
export function Bars({ title, total, turns, valueOf, format, top, none, tone }: Props) {
  const highest = Math.max(0, ...turns.map((turn) => valueOf(turn) ?? 0));
  const scale = top ?? highest;
  return (
    <figure class="card chart" aria-label={title}>
      <h2>
        {title} <small>{total}</small>
      </h2>
      {highest ? (
        <div class="plot">
          <div class="axis">
            <small>{format(scale)}</small>
            <small>0</small>
          </div>
          <div class={`bars ${tone}`}>
            {turns.map((turn) => {
              const value = valueOf(turn) ?? 0;
              const label = `${format(value)}, in the turn of ${new Date(turn.at).toLocaleString()}`;
              return (
                <a href={hrefOf({ session: turn.sessionId, tab: 'replay' })} title={label} tabIndex={-1}>
                  <i
                    style={{ height: `${(100 * value) / scale}%` }}
                    data-value={turns.length <= MAX_LABELLED && value ? format(value) : undefined}
                  />
                </a>
              );
            })}
          </div>
        </div>
      ) : (
        <p class="plot notice muted">{none}</p>
      )}
    </figure>
  );
}
