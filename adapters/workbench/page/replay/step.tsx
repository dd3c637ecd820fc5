import type { TimelineCall, TimelineRequest, TimelineStep, TimelineTurn } from 'turnkeep/metrics';
import { CallHeading, Reply } from '../chat/items.js';
import { CallInput } from '../common/call-input.js';
import { amount, asText, dollars, duration } from '../common/format.js';
import { Badge, Code, Failure, Figures, Fold } from '../common/parts.js';
import { hrefOf } from '../route.js';
import { ModelRequest } from './model-request.js';

const COMPACTIONS = { prune: 'Old tool results were pruned', summary: 'The conversation was summarised' };

export function Step({ session, turn, step }: { session: string; turn: TimelineTurn; step: TimelineStep }) {
  const { seq, model, usage, calls, finish } = step;
  const place = turn.steps.indexOf(step);
  const since = turn.steps[place - 1]?.seq ?? 0;
  const figures = {
    'Model time': duration(step.ms),
    'Input tokens': amount(usage.inputTokens),
    'From cache': amount(usage.cachedTokens),
    'Output tokens': amount(usage.outputTokens),
    Cost: dollars(usage.costUsd),
  };
  return (
    <article class="scroll step" aria-label="Step">
      <h2>
        Step {place + 1} of {turn.steps.length} {finish !== 'done' && <Badge status={finish} />}
        <small>
          {model ?? 'A direct call'} · {new Date(step.at).toLocaleString()}
        </small>
      </h2>
      {model && <Figures figures={figures} />}
      <Failure error={step.error === undefined ? undefined : { message: step.error }} />
      {turn.compactions.map(
        (edit) => edit.seq > since && edit.seq < seq && <p class="divider muted">{COMPACTIONS[edit.kind]}</p>,
      )}
      {model && <h3>What the model saw</h3>}
      {model && <ModelRequest id={session} seq={seq} />}
      {(step.text || step.reasoning) && <h3>Its reply</h3>}
      {(step.text || step.reasoning) && <Reply {...step} />}
      {calls.length > 0 && <h3>Its calls</h3>}
      {calls.map((call) => (
        <Call key={call.callId} {...call} />
      ))}
      {turn.children.length > 0 && <h3>Child sessions of this turn</h3>}
      {turn.children.map((child) => (
        <a class="clip" href={hrefOf({ session: child, tab: 'replay' })}>
          {child}
        </a>
      ))}
    </article>
  );
}

function Call(call: TimelineCall) {
  const { tool, input, decision, requests, output, ms } = call;
  return (
    <Fold class="card call" open summary={<CallHeading {...call} />}>
      <CallInput tool={tool} input={input} />
      {decision?.input && asText(decision.input) !== asText(input) && (
        <Fold summary="The input that the policy judged">
          <CallInput tool={tool} input={decision.input} />
        </Fold>
      )}
      {requests.map((request) => (
        <Answered key={request.id} {...request} />
      ))}
      {decision && (
        <p class="decision">
          <Badge status={decision.verdict} /> by <code>{decision.rule}</code> <small>{decision.hint}</small>
        </p>
      )}
      {output !== undefined && <small>Result{ms !== undefined && `, after ${duration(ms)}`}</small>}
      {output !== undefined && <Code text={output} />}
    </Fold>
  );
}

function Answered({ answer, at, answeredAt = at }: TimelineRequest) {
  if (!answer)
    return (
      <p class="decision">
        <Badge status="unanswered" />
      </p>
    );
  const { approve, actor, value, reason } = answer;
  return (
    <p class="decision">
      <Badge status={approve === undefined ? 'answered' : approve ? 'approved' : 'declined'} />
      {actor && `by ${actor.name ?? actor.id} `}after {duration(answeredAt - at)}
      <small>{reason ?? asText(value)}</small>
    </p>
  );
}
