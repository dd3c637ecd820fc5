import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { visible } from './format.js';
import type { Loaded } from './hooks.js';

type Children = { children?: ComponentChildren };

const TONES = {
  good: ['ok', 'done', 'completed', 'finished', 'met', 'allow', 'approved', 'answered'],
  bad: ['error', 'failed', 'denied', 'deny', 'declined', 'blocked'],
  warn: ['waiting', 'ask', 'limit', 'unknown', 'cut', 'out_of_budget', 'unverified'],
  busy: ['running', 'active'],
};

/** The class that colours a status. */
export const toneOf = (status: string): string =>
  Object.entries(TONES).find(([, statuses]) => statuses.includes(status))?.[0] ?? 'plain';

export const Badge = ({ status }: { status: string }) => (
  <span class={`badge ${toneOf(status)}`}>{status.replaceAll('_', ' ')}</span>
);

export const Dot = ({ status }: { status: string }) => (
  <span class={`dot ${toneOf(status)}`} role="img" aria-label={status} title={status} />
);

export const Code = ({ text }: { text: string }) => <pre class="code">{visible(text)}</pre>;

export const Empty = ({ title, children }: Children & { title: string }) => (
  <div class="empty">
    <img src="/icon.svg" alt="" />
    <h2>{title}</h2>
    <p>{children}</p>
  </div>
);

export function Failure({ error, retry }: { error?: { message: string }; retry?: () => void }) {
  if (!error) return null;
  return (
    <div class="failure bad" role="alert">
      <span>{error.message}</span>
      {retry && <button onClick={retry}>Try again</button>}
    </div>
  );
}

/** Shows a read: its value, its failure, or that it is on its way. */
export function Await<T>({ read, children }: { read: Loaded<T>; children: (value: T) => ComponentChildren }) {
  return (
    <>
      <Failure error={read.error} retry={read.retry} />
      {read.value === undefined ? !read.error && <p class="loading">Loading…</p> : children(read.value)}
    </>
  );
}

/** Its content is drawn only while it is open. It follows `open` until the user has toggled it. */
export function Fold(props: Children & { summary: ComponentChildren; open?: boolean; class?: string }) {
  const [chosen, choose] = useState<boolean>();
  const open = chosen ?? props.open ?? false;
  return (
    <details class={props.class ?? 'fold'} open={open}>
      <summary onClick={(event) => (event.preventDefault(), choose(!open))}>{props.summary}</summary>
      {open && <div class="fold-body">{props.children}</div>}
    </details>
  );
}

export const Figures = ({ figures }: { figures: Record<string, string> }) => (
  <dl class="figures">
    {Object.entries(figures).map(([name, value]) => (
      <div key={name}>
        <dt>{name}</dt>
        <dd>{value}</dd>
      </div>
    ))}
  </dl>
);
