import { useMemo } from 'preact/hooks';
import type { Item } from 'turnkeep/client';
import { CallInput, changesFile, gistOf } from '../common/call-input.js';
import { asText, spending } from '../common/format.js';
import { Markdown } from '../common/markdown.js';
import { Badge, Code, Failure, Fold } from '../common/parts.js';
import { hrefOf } from '../route.js';

type Of<Kind> = Extract<Item, { kind: Kind }>;

export function ChatItem({ item, session }: { item: Item; session: string }) {
  return useMemo(() => {
    switch (item.kind) {
      case 'input':
        return <Input {...item} />;
      case 'reply':
        return <Reply {...item} />;
      case 'call':
        return <Call {...item} />;
      case 'summary':
        return <p class="divider muted">The conversation up to here was summarised</p>;
      case 'end':
        return <End end={item} session={session} />;
    }
  }, [item]);
}

/** Input that a plugin gives, by the first word of its command's id. */
const SENDERS = new Map([
  ['goal', 'From the goal'],
  ['agent-report', 'From a sub-agent'],
]);

const Input = ({ text, files, actor, commandId = '' }: Of<'input'>) => (
  <div class="bubble">
    <Sender
      name={
        SENDERS.get(commandId.split(' ')[0]!) ?? (actor?.id === 'workbench' ? undefined : (actor?.name ?? actor?.id))
      }
    />
    <p class="verbatim">{text}</p>
    {files.map(({ filename, mediaType }) => (
      <span class="badge plain">{filename ?? mediaType}</span>
    ))}
  </div>
);

const Sender = ({ name }: { name?: string }) => (name ? <small>{name}</small> : null);

export const Reply = ({ text, reasoning }: Pick<Of<'reply'>, 'text' | 'reasoning'>) => (
  <div class="reply">
    {reasoning && (
      <Fold summary="Reasoning">
        <p class="verbatim muted">{reasoning}</p>
      </Fold>
    )}
    {text && <Markdown text={text} />}
  </div>
);

export const CallHeading = ({ tool, input, status }: Pick<Of<'call'>, 'tool' | 'input' | 'status'>) => (
  <>
    <b>{tool}</b>
    <span class="clip muted">{gistOf(input)}</span>
    <Badge status={status} />
  </>
);

function Call(call: Of<'call'>) {
  const { tool, input, status, output, progress } = call;
  const open = status === 'error' || (status === 'ok' && changesFile(tool, input));
  return (
    <Fold class="card call" open={open} summary={<CallHeading {...call} />}>
      <CallInput tool={tool} input={input} />
      {progress !== undefined && <Code text={asText(progress)} />}
      {output && <Code text={output} />}
    </Fold>
  );
}

const End = ({ end, session }: { end: Of<'end'>; session: string }) => (
  <>
    {end.status === 'failed' && <Failure error={end.error} />}
    <p class="end">
      {end.status !== 'completed' && <Badge status={end.status} />}
      {end.status === 'limit' && <small>It stopped at the {end.limit} limit.</small>}
      <small>{spending(end.usage)}</small>
      <a href={hrefOf({ session, tab: 'replay', step: end.seq })}>Inspect this turn</a>
    </p>
  </>
);
