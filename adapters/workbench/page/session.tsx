import { useEffect } from 'preact/hooks';
import { shownStatus } from '../status.js';
import { Metrics } from './charts/metrics.js';
import { Chat } from './chat/chat.js';
import { spending } from './common/format.js';
import { useKeys, useRead, useSession } from './common/hooks.js';
import { Badge, Failure } from './common/parts.js';
import { Replay } from './replay/replay.js';
import { go, hrefOf, TABS, type Route, type Tab } from './route.js';
import { Runs } from './workflow/runs.js';

const tabs = Object.keys(TABS) as Tab[];

export function SessionPage({ id, route, onStatus }: { id: string; route: Route; onStatus(): void }) {
  const snapshot = useSession(id);
  const { view, connected, error } = snapshot;
  const { title, parentId } = useRead('heading', { id }, `${view?.status} ${!view?.revision}`).value ?? {};
  const name = title ?? (view?.revision === 0 ? 'New session' : id);
  const { tab } = route;

  useKeys(Object.fromEntries(tabs.map((tab, place) => [place + 1, () => go({ session: id, tab })])));
  useEffect(onStatus, [view?.status, view?.pending.length]);

  return (
    <>
      <header class="top">
        {parentId && <a href={hrefOf({ session: parentId, tab })}>← Parent</a>}
        <h1 class="clip" title={id}>
          {name}
        </h1>
        {view && <Badge status={connected ? shownStatus(view) : 'offline'} />}
        {!!view?.revision && <small>{spending(view.usage)}</small>}
        <nav class="tabs" aria-label="Views">
          {tabs.map((other, place) => (
            <a href={hrefOf({ session: id, tab: other })} aria-current={other === tab} title={`Key: ${place + 1}`}>
              {TABS[other]}
            </a>
          ))}
        </nav>
      </header>
      <Failure error={error} retry={() => location.reload()} />
      {!view && !error && <p class="loading">Loading…</p>}
      {view && tab === 'chat' && <Chat {...snapshot} view={view} parentId={parentId} />}
      {view && tab === 'replay' && <Replay view={view} chosen={route.step} />}
      {view && tab === 'workflows' && <Runs view={view} />}
      {view && tab === 'metrics' && <Metrics id={id} version={view.revision} />}
    </>
  );
}
