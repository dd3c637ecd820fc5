import type { PendingRequest } from 'turnkeep';
import type { RemoteAnswer } from 'turnkeep/client';
import { fieldsOf } from '../common/call-input.js';

export interface Asking {
  request: PendingRequest;
  respond(answer: RemoteAnswer): void;
}

/** A field of the flat form that an MCP server may ask for. */
interface Field {
  type?: string;
  title?: string;
  description?: string;
  enum?: string[];
}

export function Question({ request: { tool, input, reason }, respond }: Asking) {
  const { options, schema } = fieldsOf(input);
  const offered = Array.isArray(options) ? options.filter((option) => typeof option === 'string') : [];
  const { properties, required = [] } = Object(schema) as { properties?: Record<string, Field>; required?: string[] };
  const fields = properties && Object.entries(properties);

  function submit(form: HTMLFormElement) {
    const typed = Object.fromEntries(new FormData(form)) as Record<string, string>;
    const filled = fields?.flatMap(([name, field]) => (typed[name] ? [[name, valueOf(field, typed[name])]] : []));
    respond({ value: filled ? Object.fromEntries(filled) : typed.answer });
  }

  return (
    <form onSubmit={(event) => (event.preventDefault(), submit(event.currentTarget))}>
      <h3 class="verbatim">{reason ?? `${tool} needs an answer.`}</h3>
      {offered.length > 0 && (
        <div class="actions">
          {offered.map((value) => (
            <button type="button" onClick={() => respond({ value })}>
              {value}
            </button>
          ))}
        </div>
      )}
      {fields?.map(([name, field]) => (
        <label class="actions" title={field.description}>
          {field.title ?? name} <Control name={name} field={field} required={required.includes(name)} />
        </label>
      ))}
      <div class="actions">
        {!fields && <input name="answer" aria-label="Your answer" placeholder="Your answer" required />}
        <button class="primary">Answer</button>
        <button type="button" onClick={() => respond({ approve: false })}>
          Skip
        </button>
      </div>
    </form>
  );
}

const isNumber = ({ type }: Field) => type === 'number' || type === 'integer';

function Control({ field, ...shared }: { field: Field; name: string; required: boolean }) {
  const choices = field.type === 'boolean' ? ['yes', 'no'] : field.enum;
  if (choices)
    return (
      <select {...shared}>
        {['', ...choices].map((choice) => (
          <option>{choice}</option>
        ))}
      </select>
    );
  if (isNumber(field)) return <input {...shared} type="number" step="any" />;
  return <input {...shared} placeholder={field.type === 'array' ? 'Values, with commas between them' : ''} />;
}

function valueOf(field: Field, text: string): unknown {
  if (field.type === 'boolean') return text === 'yes';
  if (field.type === 'array') return text.split(',').map((part) => part.trim());
  return isNumber(field) ? Number(text) : text;
}
