import { Diff } from './diff.js';
import { asText, visible } from './format.js';
import { Code } from './parts.js';

const GIST_FIELDS = ['command', 'pattern', 'path', 'url', 'question', 'task'];
const MAX_GIST = 160;

export const fieldsOf = (input: unknown): Record<string, unknown> =>
  typeof input === 'object' && !Array.isArray(input) ? { ...input } : { input };

const listsIn = (fields: Record<string, unknown>) =>
  Object.entries(fields)
    .flatMap(([name, value]) => (Array.isArray(value) ? `${value.length} ${name}` : []))
    .join(', ');

/** One line that tells a call from others of its tool. */
export function gistOf(input: unknown): string {
  const fields = fieldsOf(input);
  const telling = [...GIST_FIELDS.map((name) => fields[name]), ...Object.values(fields)];
  const text = telling.find((value) => typeof value === 'string') ?? listsIn(fields);
  return visible(text.slice(0, MAX_GIST).replace(/\s+/g, ' '));
}

/** Takes the fields that make a diff out of an input. */
function splitChange(tool: string, fields: Record<string, unknown>) {
  const { oldText, newText, ...besideEdit } = fields;
  const { content, ...besideContent } = fields;
  if (tool === 'edit_file' && typeof oldText === 'string' && typeof newText === 'string')
    return { change: { before: oldText, after: newText }, rest: besideEdit };
  if (tool === 'write_file' && typeof content === 'string' && content)
    return { change: { before: '', after: content }, rest: besideContent };
  return { rest: fields };
}

export const changesFile = (tool: string, input: unknown): boolean => !!splitChange(tool, fieldsOf(input)).change;

/** Every field of a call's input, with a change to a file as a diff. */
export function CallInput({ tool, input }: { tool: string; input: unknown }) {
  const { change, rest } = splitChange(tool, fieldsOf(input));
  return (
    <>
      <dl class="fields">
        {Object.entries(rest).map(([name, value]) => (
          <div key={name}>
            <dt>{visible(name)}</dt>
            <dd>
              <Code text={asText(value)} />
            </dd>
          </div>
        ))}
      </dl>
      {change && <Diff {...change} />}
    </>
  );
}
