import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { SessionView, WhenBusy } from 'turnkeep';
import { client } from '../api.js';
import { useAction, useKeys } from '../common/hooks.js';
import { Failure } from '../common/parts.js';

const WHEN_BUSY = { queue: 'Send after this turn', steer: 'Steer this turn', interrupt: 'Interrupt this turn' };

interface Props {
  view: SessionView;
  box: RefObject<HTMLTextAreaElement | null>;
  onSend(): void;
}

export function Composer({ view, box, onSend }: Props) {
  const session = client.session(view.id);
  const draftKey = `draft ${view.id}`;
  const [text, setText] = useState(() => sessionStorage.getItem(draftKey) ?? '');
  const [whenBusy, setWhenBusy] = useState<WhenBusy>('queue');
  const { run, error } = useAction();
  /** A message that got no answer may have arrived, so it keeps its id when it is sent again. */
  const unconfirmed = useRef<{ text: string; id: string } | undefined>(undefined);
  const active = view.status !== 'idle';

  useKeys({ m: () => box.current?.focus() });
  useLayoutEffect(() => void (view.revision || box.current?.focus()), []);
  useLayoutEffect(() => (text ? sessionStorage.setItem(draftKey, text) : sessionStorage.removeItem(draftKey)), [text]);

  function send(event: Event) {
    event.preventDefault();
    if (!text.trim()) return;
    const id = unconfirmed.current?.text === text ? unconfirmed.current.id : crypto.randomUUID();
    unconfirmed.current = undefined;
    setText('');
    onSend();
    run(() =>
      session.submit(text, { id, whenBusy: active ? whenBusy : 'queue' }).catch((failure: unknown) => {
        unconfirmed.current = { text, id };
        setText((typed) => (typed ? `${text}\n${typed}` : text));
        throw failure;
      }),
    );
  }

  return (
    <form class="column composer" onSubmit={send}>
      <Failure error={error} />
      {view.queue.map(({ id, text }) => (
        <p key={id} class="queued">
          <span class="badge plain">queued</span>
          <span class="clip">{text}</span>
          <button type="button" onClick={() => run(() => session.cancel({ turnId: id }))}>
            Remove
          </button>
        </p>
      ))}
      <div class="card box">
        <textarea
          ref={box}
          aria-label="Message"
          placeholder="Message the agent"
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={(event) => event.key === 'Enter' && !event.shiftKey && !event.isComposing && send(event)}
        />
        <div class="actions">
          <small>Enter sends · Shift+Enter starts a line</small>
          {active && text && (
            <select
              aria-label="When to send"
              value={whenBusy}
              onChange={(event) => setWhenBusy(event.currentTarget.value as WhenBusy)}
            >
              {Object.entries(WHEN_BUSY).map(([value, label]) => (
                <option value={value}>{label}</option>
              ))}
            </select>
          )}
          {active && (
            <button type="button" onClick={() => run(() => session.cancel({ turnId: view.turnId }))}>
              Stop
            </button>
          )}
          <button class="primary" disabled={!text.trim()}>
            Send
          </button>
        </div>
      </div>
    </form>
  );
}
