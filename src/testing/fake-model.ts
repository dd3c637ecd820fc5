import { setTimeout as sleep } from 'node:timers/promises';
import type {
  LanguageModelV4,
  LanguageModelV4CallOptions,
  LanguageModelV4FinishReason,
  LanguageModelV4StreamPart,
} from '@ai-sdk/provider';
import { checkOptions, estimateTokens, outputText, shapes, type Awaitable, type ToolOutput } from 'turnkeep';
import { promptProblem } from './prompt-rules.js';

/** One piece of a reply. A string is text, and an `Error` breaks the stream at that point. */
export type FakeItem =
  | string
  | Error
  /** A string `input` is sent as it is, so that it can be malformed. */
  | { call: string; input?: object | string; id?: string }
  | { reasoning: string }
  | { delayMs: number }
  /** Ends the reply. Without it, the reply ends normally, with estimated usage. */
  | {
      finish: LanguageModelV4FinishReason['unified'];
      inputTokens?: number;
      outputTokens?: number;
      cachedTokens?: number;
    }
  | LanguageModelV4StreamPart;

/** The answer to one request. An `Error` on its own is thrown before any stream starts. */
export type FakeReply = FakeItem | FakeItem[];

/** A reply for each request in order, or a function that gives them. */
export type FakeScript = FakeReply[] | ((request: FakeRequest) => Awaitable<FakeReply | undefined>);

/** A request as the model got it, with some shortcuts. */
export interface FakeRequest extends LanguageModelV4CallOptions {
  /** Counts this model's requests, from 0. */
  index: number;
  /** How many replies the conversation holds. Unlike `index`, it stays the same through a retry or a crash. */
  step: number;
  instructions: string;
  /** The text of each user message. */
  inputs: string[];
  /** The text of each tool result. */
  results: string[];
  toolNames: string[];
}

export interface FakeModel extends LanguageModelV4 {
  readonly requests: FakeRequest[];
  /** Throws if a request was invalid or unexpected, or if a list of replies wasn't used up. */
  assertDone(): void;
}

const ITEM_KEYS = ['call', 'reasoning', 'delayMs', 'finish', 'type'];

/** An error as a provider would throw it for this HTTP status. */
export const providerError = (statusCode: number, message: string, responseHeaders?: Record<string, string>): Error =>
  Object.assign(new Error(message), { name: 'AI_APICallError', statusCode, responseHeaders });

/** A scripted AI SDK model. It records its requests, and rejects any that a real provider would. */
export function fakeModel(
  script: FakeScript,
  { provider = 'fake', modelId = 'scripted' }: { provider?: string; modelId?: string } = {},
): FakeModel {
  checkOptions(
    script,
    shapes.orFunction({ type: 'array', title: 'a list of replies, or a function' }),
    'The script of fakeModel',
  );
  const requests: FakeRequest[] = [];
  const problems: string[] = [];
  const refuse = (problem: string) => (problems.push(problem), providerError(400, `fakeModel: ${problem}`));
  return {
    specificationVersion: 'v4',
    provider,
    modelId,
    supportedUrls: {},
    requests,
    doGenerate: () => Promise.reject(new Error('fakeModel only streams.')),
    async doStream(options) {
      const request = describe(options, requests.length);
      requests.push(request);
      const problem = promptProblem(options.prompt);
      if (problem) throw refuse(`request ${request.index + 1} is invalid: ${problem}.`);
      const reply = typeof script === 'function' ? await script(request) : script[request.index];
      if (reply === undefined) throw refuse(`the script ran out: it has no reply for request ${request.index + 1}.`);
      if (reply instanceof Error) throw reply;
      const odd = [reply]
        .flat()
        .find((item) => typeof item !== 'string' && !(item instanceof Error) && !ITEM_KEYS.some((key) => key in item));
      if (odd) throw refuse(`the item ${JSON.stringify(odd)} needs one of: ${ITEM_KEYS.join(', ')}.`);
      return { stream: ReadableStream.from(play([reply].flat(), request)) };
    },
    assertDone() {
      const unused = typeof script === 'function' ? 0 : script.length - requests.length;
      if (problems.length) throw new Error(`fakeModel: ${problems[0]}`);
      if (unused > 0) throw new Error(`fakeModel: ${unused} of its ${script.length} replies were not used.`);
    },
  };
}

function describe(options: LanguageModelV4CallOptions, index: number): FakeRequest {
  const { prompt, tools = [] } = options;
  return {
    ...options,
    index,
    step: prompt.filter(({ role }) => role === 'assistant').length,
    instructions: prompt[0]?.role === 'system' ? prompt[0].content : '',
    toolNames: tools.map(({ name }) => name),
    get inputs() {
      return prompt.flatMap(({ role, content }) =>
        role === 'user' ? content.map((part) => (part.type === 'text' ? part.text : '')).join('') : [],
      );
    },
    get results() {
      const parts = prompt.flatMap(({ role, content }) => (role === 'tool' ? content : []));
      return parts.flatMap((part) => (part.type === 'tool-result' ? outputText(part.output as ToolOutput) : []));
    },
  };
}

async function* play(items: FakeItem[], request: FakeRequest): AsyncGenerator<LanguageModelV4StreamPart> {
  let end: Extract<FakeItem, { finish: unknown }> = { finish: 'stop' };
  yield { type: 'stream-start', warnings: [] };
  for (const [index, item] of items.entries()) {
    const id = `fake_${request.index}_${index}`;
    if (typeof item === 'string') yield* block('text', id, item);
    else if (item instanceof Error) return yield { type: 'error', error: item };
    else if ('type' in item) {
      yield item;
      if (item.type === 'finish' || item.type === 'error') return;
    } else if ('reasoning' in item) yield* block('reasoning', id, item.reasoning);
    else if ('delayMs' in item) await sleep(item.delayMs, undefined, { signal: request.abortSignal });
    else if ('finish' in item) end = item;
    else {
      const { call: toolName, input = {}, id: toolCallId = id } = item;
      yield {
        type: 'tool-call',
        toolCallId,
        toolName,
        input: typeof input === 'string' ? input : JSON.stringify(input),
      };
      end = { finish: 'tool-calls' };
    }
  }
  const {
    inputTokens = estimateTokens(JSON.stringify([request.prompt, request.tools])),
    outputTokens = estimateTokens(JSON.stringify(items)),
  } = end;
  yield {
    type: 'finish',
    finishReason: { unified: end.finish, raw: end.finish },
    usage: {
      inputTokens: { total: inputTokens, noCache: undefined, cacheRead: end.cachedTokens, cacheWrite: undefined },
      outputTokens: { total: outputTokens, text: undefined, reasoning: undefined },
    },
  };
}

function* block(kind: 'text' | 'reasoning', id: string, text: string): Generator<LanguageModelV4StreamPart> {
  yield { type: `${kind}-start`, id };
  for (const delta of text.split(/(?<=\s)(?=\S)/)) yield { type: `${kind}-delta`, id, delta };
  yield { type: `${kind}-end`, id };
}
