import type { ComponentChildren } from 'preact';
import { useErrorBoundary, useLayoutEffect, useState } from 'preact/hooks';
import { Metrics } from './charts/metrics.js';
import { useKeys, useRead, useTick } from './common/hooks.js';
import { Empty, Failure } from './common/parts.js';
import { currentRoute, go, newSession } from './route.js';
import { SessionPage } from './session.js';
import { Sidebar } from './sidebar.js';

const PAGE = 50;
const POLL_MS = 2000;

export function App() {
  const [route, setRoute] = useState(currentRoute);
  const [limit, setLimit] = useState(PAGE);
  const list = useRead('sessions', { limit: String(limit) }, useTick(POLL_MS));
  useLayoutEffect(() => addEventListener('hashchange', () => setRoute(currentRoute())), []);
  const listed = list.value?.sessions.find(({ id }) => id === route.session);
  useLayoutEffect(() => {
    document.title = `${listed?.status === 'waiting' ? '● ' : ''}${listed?.title ?? 'Workbench'} · Turnkeep`;
  }, [listed]);
  useKeys({ n: () => go(newSession()) });

  if (list.error?.code === 'unauthorized')
    return (
      <Empty title="This page needs its link">
        Open the address that the workbench printed at its start. It ends in a token, which is new at each start.
      </Empty>
    );
  return (
    <div class="app">
      <Sidebar list={list} route={route} showMore={() => setLimit(limit + PAGE)} />
      <main>
        <Boundary key={route.session ?? ''}>
          {route.session ? (
            <SessionPage id={route.session} route={route} onStatus={list.retry} />
          ) : (
            <>
              <header class="top">
                <h1>All sessions</h1>
              </header>
              <Metrics version={list.value?.sessions.map(({ updatedAt }) => updatedAt).join()} />
            </>
          )}
        </Boundary>
      </main>
    </div>
  );
}

/** A session that can't be drawn leaves the others within reach. */
function Boundary({ children }: { children: ComponentChildren }) {
  const [error, retry] = useErrorBoundary() as [Error | undefined, () => void];
  return error ? <Failure error={{ message: `This can't be shown: ${error.message}` }} retry={retry} /> : children;
}
