import { useRef, useState } from 'preact/hooks';
import type { Value } from './api.js';
import { ago } from './common/format.js';
import { useKeys, type Loaded } from './common/hooks.js';
import { Await, Dot } from './common/parts.js';
import { go, hrefOf, newSession, type Route } from './route.js';

interface Props {
  list: Loaded<Value<'sessions'>>;
  route: Route;
  showMore(): void;
}

export function Sidebar({ list, route, showMore }: Props) {
  const [filter, setFilter] = useState('');
  const field = useRef<HTMLInputElement>(null);
  useKeys({ '/': () => field.current?.focus() });
  const shown = (list.value?.sessions ?? []).filter(({ id, title = '' }) =>
    `${title}\n${id}`.toLowerCase().includes(filter.toLowerCase()),
  );
  return (
    <aside class="sidebar">
      <div class="brand">
        <img src="/icon.svg" alt="" />
        <strong>Turnkeep</strong>
        <span class="muted clip">{list.value?.name}</span>
      </div>
      <button class="new" onClick={() => go(newSession())}>
        New session <kbd aria-hidden="true">N</kbd>
      </button>
      <input
        ref={field}
        type="search"
        placeholder="Filter sessions"
        aria-label="Filter sessions"
        value={filter}
        onInput={(event) => setFilter(event.currentTarget.value)}
      />
      <nav aria-label="Sessions">
        <Await read={list}>
          {({ more }) => (
            <>
              {shown.map(({ id, title, status, updatedAt }) => (
                <a
                  key={id}
                  class="row"
                  href={hrefOf({ session: id, tab: route.tab })}
                  aria-current={id === route.session}
                >
                  <Dot status={status} />
                  <span class="clip">{title ?? id}</span>
                  <small>{ago(updatedAt)}</small>
                </a>
              ))}
              {!shown.length && (
                <p class="muted">{filter ? `No ${more ? 'recent ' : ''}session matches.` : 'No sessions yet.'}</p>
              )}
              {more && <button onClick={showMore}>Show older sessions</button>}
            </>
          )}
        </Await>
      </nav>
      <a class="row" href={hrefOf({ tab: 'metrics' })} aria-current={!route.session}>
        Metrics of all sessions
      </a>
    </aside>
  );
}
