import { estimateTokens } from 'turnkeep';
import { fakeModel } from 'turnkeep/testing';
import { call, open, spy } from '../support/kit.ts';

/** Text of about this many tokens. */
export const filler = (tokens) => 'abc '.repeat(tokens);
export const promptText = ({ prompt }) => JSON.stringify(prompt);
export const isSummaryRequest = ({ instructions }) => instructions.includes('working notes');

/** What a provider would count: the words of a request, without the JSON around them. */
export function sizeOf({ prompt, tools = [] }) {
  const parts = prompt.flatMap(({ content }) => content);
  const texts = parts.map((part) =>
    typeof part === 'string' ? part : (part.text ?? part.output?.value ?? JSON.stringify(part.input)),
  );
  return estimateTokens(texts.join('') + JSON.stringify(tools));
}

/** A script that calls `work` so many times, and then answers. */
export const working =
  (steps, input = () => ({})) =>
  ({ index }) =>
    index < steps ? call('work', { n: index, ...input(index) }, `c${index}`) : 'done';

/** A session with the read tool `work` and a summariser of its own. `edits` lists its compactions. */
export function setUp(script, { window = 8000, result = () => 'ok', summary = () => 'NOTES', strategy, ...rest } = {}) {
  const [model, summaryModel] = [fakeModel(script), fakeModel(summary, { modelId: 'summariser' })];
  const options = {
    model,
    tools: { work: spy('read', result).tool },
    contextStrategy: { window, summaryModel, ...strategy },
    ...rest,
  };
  const harness = open(options);
  const session = harness.session('s');
  const edits = [];
  session.on('context.compacted', ({ kind }) => edits.push(kind));
  return { model, summaryModel, options, harness, session, edits };
}

/** The numbers of the requests that don't start with the whole of the one before. */
export function cacheMisses(requests) {
  const texts = requests.map(({ tools, prompt }) =>
    JSON.stringify([tools, ...prompt.map(({ content }) => content)]).slice(0, -1),
  );
  return texts.flatMap((text, index) => (index && !text.startsWith(texts[index - 1]) ? [index] : []));
}
