import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { SessionView } from 'turnkeep';
import type { TimelineStep, TimelineTurn } from 'turnkeep/metrics';
import { duration, spending } from '../common/format.js';
import { useKeys, useRead } from '../common/hooks.js';
import { Await, Badge, Dot, Empty } from '../common/parts.js';
import { hrefOf } from '../route.js';
import { Step } from './step.js';

const PAGE = 30;

const stepHref = (session: string, step: number) => hrefOf({ session, tab: 'replay', step });
const toolMs = ({ calls }: TimelineStep) => calls.reduce((sum, { ms = 0 }) => sum + ms, 0);

/** `chosen` is a place in the log, and stands for the last step up to there. Without it, the latest step shows. */
export function Replay({ view: { id, revision }, chosen = Infinity }: { view: SessionView; chosen?: number }) {
  const [most, setMost] = useState(PAGE);
  const timeline = useRead('timeline', { id, turns: String(most) }, revision);
  const { turns = [], earlier = 0 } = timeline.value ?? {};
  const steps = turns.flatMap((turn) => turn.steps.map((step) => ({ turn, step })));
  const place = steps.findLastIndex(({ step }) => step.seq <= chosen);
  const current = steps[Math.max(0, place)];
  const list = useRef<HTMLElement>(null);

  const move = (by: number) => () => steps[place + by] && location.replace(stepHref(id, steps[place + by]!.step.seq));
  useKeys({ j: move(1), k: move(-1) });
  useLayoutEffect(() => void (place < 0 && earlier && setMost(most * 2)), [place, earlier]);
  useLayoutEffect(
    () => void list.current?.querySelector('[aria-current=true]')?.scrollIntoView({ block: 'nearest' }),
    [current?.step.seq],
  );

  return (
    <Await read={timeline}>
      {() =>
        current ? (
          <div class="replay">
            <nav class="timeline" aria-label="Steps" ref={list}>
              {earlier > 0 && <button onClick={() => setMost(most + PAGE)}>Show earlier turns</button>}
              {turns.map((turn, index) => (
                <Turn key={turn.seq} {...{ id, turn }} number={earlier + index + 1} current={current.step} />
              ))}
              <small>
                <kbd>J</kbd> next · <kbd>K</kbd> previous step
              </small>
            </nav>
            <Step key={current.step.seq} session={id} {...current} />
          </div>
        ) : (
          <Empty title="Nothing to replay yet">
            Each step appears here with the request that the model saw, its reply and its calls.
          </Empty>
        )
      }
    </Await>
  );
}

function Turn({
  id,
  turn,
  number,
  current,
}: {
  id: string;
  turn: TimelineTurn;
  number: number;
  current: TimelineStep;
}) {
  const longest = turn.steps.reduce((most, step) => Math.max(most, (step.ms ?? 0) + toolMs(step)), 1);
  const share = (ms = 0) => ({ width: `${(100 * ms) / longest}%` });
  return (
    <section>
      <h2>
        Turn {number} <Badge status={turn.rewound ? 'rewound' : turn.status} />
      </h2>
      <p class="clip">{turn.inputs[0]?.text}</p>
      <small>
        {duration(turn.ms)} · {spending(turn.usage)}
      </small>
      {turn.steps.map((step, index) => (
        <a key={step.seq} class="row" href={stepHref(id, step.seq)} aria-current={step === current}>
          <Dot status={statusOf(step)} />
          <span class="clip">
            {index + 1}.{' '}
            {step.calls.map(({ tool }) => tool).join(', ') ||
              (step.error ?? step.text).trim().split('\n', 1)[0] ||
              'No reply'}
          </span>
          <span class="meter" title={`Model: ${duration(step.ms)}. Tools: ${duration(toolMs(step))}.`}>
            <i class="busy" style={share(step.ms)} />
            {toolMs(step) > 0 && <i class="good" style={share(toolMs(step))} />}
          </span>
        </a>
      ))}
    </section>
  );
}

const statusOf = ({ finish, calls }: TimelineStep) =>
  finish === 'done' ? (calls.find(({ status }) => status !== 'ok')?.status ?? 'ok') : finish;
