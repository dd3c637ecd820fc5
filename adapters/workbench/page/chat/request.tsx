import { useState } from 'preact/hooks';
import type { PendingRequest } from 'turnkeep';
import type { RemoteAnswer } from 'turnkeep/client';
import { client } from '../api.js';
import { CallInput, fieldsOf, gistOf } from '../common/call-input.js';
import { useAction } from '../common/hooks.js';
import { Markdown } from '../common/markdown.js';
import { Failure } from '../common/parts.js';
import { currentRoute, hrefOf } from '../route.js';
import { Question, type Asking } from './question.js';

const REMEMBERED = 'Also approves its later calls: those on the same targets or, if the tool names none, all of them';

/** The second half of a double click may land on the next request, which has moved up. */
function dropSecondClick(click: MouseEvent) {
  if (click.detail < 2 || !(click.target as Element).closest('button')) return;
  click.preventDefault();
  click.stopPropagation();
}

/** An approval or a question. It never takes the focus, so a key meant for the message box can't answer it. */
export function Request({ request, session }: { request: PendingRequest; session: string }) {
  const { run, busy, error } = useAction();
  const respond = (answer: RemoteAnswer) => run(() => client.session(session).respond(request.id, answer));
  const isApproval = request.kind === 'approval';
  return (
    <fieldset
      class="card request"
      disabled={busy}
      onClickCapture={dropSecondClick}
      aria-label={isApproval ? `Approval of ${request.tool}` : 'Question'}
    >
      {isApproval ? <Approval {...{ request, respond, session }} /> : <Question {...{ request, respond }} />}
      <Failure error={error} />
    </fieldset>
  );
}

function Approval({ request: { tool, input, reason }, respond, session }: Asking & { session: string }) {
  const [note, setNote] = useState('');
  const answer = (approve: boolean, remember?: true) => () => respond({ approve, remember, reason: note || undefined });
  const fields = fieldsOf(input);
  const plan = tool === 'submit_plan' && typeof fields.plan === 'string' && fields.plan;
  // The graph of a script is no input of the model's, and the Workflows tab draws it.
  const hasGraph = tool === 'run_workflow' && delete fields.mermaid;
  return (
    <>
      <h3 class="subject clip">
        Allow <code>{tool}</code>? <span class="muted">{gistOf(fields)}</span>
      </h3>
      {reason && <p class="verbatim muted">{reason}</p>}
      {plan ? <Markdown text={plan} /> : <CallInput tool={tool} input={fields} />}
      {hasGraph && currentRoute().tab === 'chat' && <a href={hrefOf({ session, tab: 'workflows' })}>See its graph</a>}
      <div class="actions">
        <button class="primary" onClick={answer(true)}>
          Approve
        </button>
        {!plan && (
          <button onClick={answer(true, true)} title={REMEMBERED}>
            Allow for this session
          </button>
        )}
        <button onClick={answer(false)}>Deny</button>
        <input
          aria-label="Reason"
          placeholder="Reason (optional)"
          value={note}
          onInput={(event) => setNote(event.currentTarget.value)}
        />
      </div>
    </>
  );
}
