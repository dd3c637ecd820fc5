import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { SessionView } from 'turnkeep';
import type { Item, SessionSnapshot } from 'turnkeep/client';
import type { ItemPage } from 'turnkeep/protocol';
import { client } from '../api.js';
import { useAction } from '../common/hooks.js';
import { Dot, Empty, Failure } from '../common/parts.js';
import { Composer } from './composer.js';
import { useFollowing } from './following.js';
import { ChatItem } from './items.js';
import { Progress } from './progress.js';
import { Request } from './request.js';

const PHASES: Record<string, string> = { model: 'Thinking', tools: 'Running tools', compacting: 'Summarising' };

export function Chat({ view, items, before, parentId }: SessionSnapshot & { view: SessionView; parentId?: string }) {
  const { scroller, follow } = useFollowing();
  const earlier = useEarlier(view.id, before, scroller);
  const box = useRef<HTMLTextAreaElement>(null);
  // These buttons go away when clicked, and what is typed next would count as shortcuts.
  const refocus = ({ target }: MouseEvent) =>
    (target as Element).closest('.request button, .composer button') && box.current?.focus();
  const requests = parentId ? [] : view.pending;
  const isAsked = (item: Item) =>
    item.kind === 'call' && requests.some(({ id, tool }) => tool === item.tool && item.requestIds?.includes(id));
  return (
    <div class="chat">
      <div class="conversation" onClick={refocus}>
        <div class="scroll" ref={scroller}>
          {!items.length && view.status === 'idle' && (
            <Empty title="What should the agent do?">
              Send a message to begin. Each step is recorded, so you can replay just what the model saw.
            </Empty>
          )}
          <div class="column" role="log" aria-label="Conversation" aria-busy={view.status === 'running'}>
            {earlier.load && <button onClick={earlier.load}>Show earlier messages</button>}
            <Failure error={earlier.error} />
            {[...earlier.items, ...items].map(
              (item) => !isAsked(item) && <ChatItem key={item.id} item={item} session={view.id} />,
            )}
            {requests.map((request) => (
              <Request key={request.id} request={request} session={view.id} />
            ))}
            {view.status === 'running' && (
              <p class="working muted">
                <Dot status="running" /> {PHASES[view.phase] ?? 'Starting'}…
              </p>
            )}
          </div>
        </div>
        {parentId ? (
          <p class="notice muted">A child session takes its input from its parent, where its requests are answered.</p>
        ) : (
          <Composer view={view} box={box} onSend={follow} />
        )}
      </div>
      <Progress view={view} />
    </div>
  );
}

/** Pages from before the projection. They are dropped when its start moves, since they would no longer join it. */
function useEarlier(id: string, start: number | undefined, scroller: RefObject<HTMLElement | null>) {
  const [loaded, setLoaded] = useState<ItemPage & { start?: number; fromEnd?: number }>({ items: [] });
  const { items, before } = loaded.start === start ? loaded : { items: [], before: start };
  const { run, error } = useAction();
  async function load() {
    const page = await client.session(id).items({ before });
    const { scrollHeight, scrollTop } = scroller.current!;
    setLoaded({ start, before: page.before, items: [...page.items, ...items], fromEnd: scrollHeight - scrollTop });
  }
  // The reader keeps their place.
  useLayoutEffect(() => {
    if (loaded.fromEnd) scroller.current!.scrollTop = scroller.current!.scrollHeight - loaded.fromEnd;
  }, [loaded]);
  return { items, error, load: before === undefined ? undefined : () => run(load) };
}
