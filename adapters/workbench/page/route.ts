export const TABS = { chat: 'Chat', replay: 'Replay', workflows: 'Workflows', metrics: 'Metrics' };
export type Tab = keyof typeof TABS;

/** What the page shows. It is kept in the address, so reloading and going back work. */
export interface Route {
  /** Without it, the page shows the metrics of all sessions. */
  session?: string;
  tab: Tab;
  /** In the replay: the `seq` of the chosen step. */
  step?: number;
}

export function currentRoute(): Route {
  const fields = new URLSearchParams(location.hash.slice(1));
  const tab = fields.get('tab') ?? '';
  const route = {
    session: fields.get('session') || undefined,
    tab: Object.hasOwn(TABS, tab) ? (tab as Tab) : 'chat',
    step: Number(fields.get('step')) || undefined,
  };
  if (route.session || route.tab === 'metrics') return route;
  history.replaceState(null, '', hrefOf(newSession()));
  return currentRoute();
}

export const hrefOf = (route: Route): string =>
  `#${new URLSearchParams(Object.entries(route).flatMap(([name, value]) => (value ? [[name, String(value)]] : [])))}`;

export const go = (route: Route): void => location.assign(hrefOf(route));

/** Nothing is stored until its first message. */
export const newSession = (): Route => ({ session: crypto.randomUUID(), tab: 'chat' });
