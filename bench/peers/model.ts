// The scripted model. It is stateless and O(1) per call: the last prompt item, a user text or a
// tool call id, is a cursor `<script>_<session>_<step>[_<call>]` that selects the next reply.
import { setImmediate as tick, setTimeout as sleep } from 'node:timers/promises';
import type { LanguageModelV4, LanguageModelV4StreamPart as Part } from '@ai-sdk/provider';

export const DELTA = 'word ';
export const FINAL = 'done.';

/** `steps` replies with `calls` tool calls each, then a final one. Every reply has `deltas` deltas. */
interface Script {
  steps: number;
  calls: number;
  deltas: number;
  /** The pause between two calls. */
  gapMs?: number;
  /** The pause after the last call. */
  tailMs?: number;
}

export const scripts = {
  one: { steps: 1, calls: 1, deltas: 20 },
  five: { steps: 5, calls: 1, deltas: 20 },
  s20: { steps: 20, calls: 1, deltas: 20 },
  s200: { steps: 200, calls: 1, deltas: 20 },
  s1000: { steps: 1000, calls: 1, deltas: 20 },
  long: { steps: 0, calls: 0, deltas: 50_000 },
  overlap: { steps: 1, calls: 4, deltas: 20, gapMs: 100, tailMs: 400 },
  three: { steps: 1, calls: 3, deltas: 20 },
} satisfies Record<string, Script>;

export type ScriptName = keyof typeof scripts;

export const promptFor = (script: ScriptName, session: string) => `${script}_${session}_0`;

/** `history` sums the tool results in each final request, to catch trimmed context. */
export const stats = { calls: 0, history: 0 };

const usage = {
  inputTokens: { total: 10, noCache: 10, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 10, text: 10, reasoning: 0 },
};

/** A number among the parts is a pause in ms, and 0 is one turn of the event loop. */
function* parts(name: ScriptName, session: string, step: number): Generator<Part | number, void> {
  const { steps, calls, deltas, gapMs, tailMs }: Script = scripts[name];
  const last = step >= steps;
  yield 0;
  yield { type: 'stream-start', warnings: [] };
  yield { type: 'text-start', id: 't' };
  for (let i = 1; i <= deltas; i++) {
    yield { type: 'text-delta', id: 't', delta: last && i === deltas ? FINAL : DELTA };
    if (i % 100 === 0) yield 0;
  }
  yield { type: 'text-end', id: 't' };
  for (let i = 0; !last && i < calls; i++) {
    if (i && gapMs) yield gapMs;
    yield {
      type: 'tool-call',
      toolCallId: `${name}_${session}_${step + 1}_${i}`,
      toolName: `tool_${(step + i) % 10}`,
      input: `{"path":"src/file${step}.ts","index":${i},"mode":"text"}`,
    };
  }
  if (!last && tailMs) yield tailMs;
  const unified = last ? 'stop' : 'tool-calls';
  yield { type: 'finish', usage, finishReason: { unified, raw: unified } };
}

/** The reply to `cursor`. `countResults` runs once, on the final request. */
export function reply(cursor: string, countResults: () => number): ReadableStream<Part> {
  // An unknown cursor, such as a prompt that ends on an assistant message, gets a final reply.
  const [, script = 'one', session = '', step = 1] = /^([a-z0-9]+)_([a-z0-9]+)_(\d+)/.exec(cursor) ?? [];
  const name = script as ScriptName;
  stats.calls++;
  if (Number(step) >= scripts[name].steps) stats.history += countResults();
  const source = parts(name, session, Number(step));
  return new ReadableStream<Part>({
    pull: function pull(controller): void | Promise<void> {
      const { done, value } = source.next();
      if (done) controller.close();
      else if (typeof value !== 'number') controller.enqueue(value);
      else return (value ? sleep(value) : tick()).then(() => pull(controller));
    },
  });
}

export const onlyStreams = () => Promise.reject(new Error('the benchmark only streams'));

const scripted: LanguageModelV4 = {
  specificationVersion: 'v4',
  provider: 'bench',
  modelId: 'scripted',
  supportedUrls: {},
  doGenerate: onlyStreams,
  async doStream({ prompt }) {
    const part = prompt.at(-1)!.content.at(-1) as { toolCallId?: string; text: string };
    const count = () => prompt.reduce((n, { role, content }) => n + (role === 'tool' ? content.length : 0), 0);
    return { stream: reply(part.toolCallId ?? part.text, count) };
  },
};

/** The scripted AI SDK model or, given `baseURL`, a real provider pointed at the wire mock. */
export async function languageModel(baseURL?: string): Promise<LanguageModelV4> {
  if (!baseURL) return scripted;
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
  return createOpenAICompatible({ name: 'bench', baseURL, includeUsage: true })('scripted');
}
