import type { ModelRequest as Recorded } from 'turnkeep';
import { asText, counted } from '../common/format.js';
import { useRead } from '../common/hooks.js';
import { Await, Code, Fold } from '../common/parts.js';

type Message = Recorded['messages'][number];
type Part = Exclude<Message['content'], string>[number];

const MAX_PREVIEW = 200;

/** A step's request, as the log gives it back. What is new since the model's last reply is open. */
export function ModelRequest({ id, seq }: { id: string; seq: number }) {
  return (
    <Await read={useRead('request', { id, seq: String(seq) })}>
      {(request) => {
        const { instructions, tools, messages } = request;
        const known = messages.findLastIndex(({ role }) => role === 'assistant') + 1;
        return (
          <section class="card stack" aria-label="Request">
            {instructions && <Text name="instructions" text={instructions} />}
            {tools.length > 0 && (
              <Fold summary={<Line name="tools" text={tools.map(nameOf).join(', ')} />}>
                {tools.map((tool) => (
                  <Text name={nameOf(tool)} text={asText(tool)} />
                ))}
              </Fold>
            )}
            {known > 0 && (
              <Fold summary={<Line name="history" text={counted(known, 'earlier message')} />}>
                {messages.slice(0, known).map((message) => (
                  <Text name={message.role} text={textOf(message)} />
                ))}
              </Fold>
            )}
            {messages.slice(known).map((message) => (
              <Text name={message.role} text={textOf(message)} open />
            ))}
            <Fold summary={<Line name="JSON" text="The whole request" />}>
              <Code text={asText(request)} />
            </Fold>
          </section>
        );
      }}
    </Await>
  );
}

const Line = ({ name, text }: { name: string; text: string }) => (
  <>
    <b>{name}</b>
    <span class="clip muted">{text.slice(0, MAX_PREVIEW)}</span>
  </>
);

const Text = ({ open, ...line }: { name: string; text: string; open?: boolean }) => (
  <Fold class="fold text" open={open} summary={<Line {...line} />}>
    <Code text={line.text} />
  </Fold>
);

const nameOf = (tool: unknown) => String((tool as { name?: unknown }).name);

const textOf = ({ content }: Message) => (typeof content === 'string' ? content : content.map(partText).join('\n\n'));

function partText(part: Part): string {
  switch (part.type) {
    case 'text':
      return part.text;
    case 'reasoning':
      return `[reasoning] ${part.text}`;
    case 'file':
      return `[file] ${part.filename ?? part.mediaType}`;
    case 'tool-call':
      return `[call of ${part.toolName}] ${asText(part.input)}`;
    case 'tool-result':
      return `[result of ${part.toolName}]\n${asText('value' in part.output ? part.output.value : part.output)}`;
    default:
      return asText(part);
  }
}
