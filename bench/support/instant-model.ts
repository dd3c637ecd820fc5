import type { LanguageModelV4, LanguageModelV4StreamPart } from '@ai-sdk/provider';

export interface ScriptedCall {
  tool: string;
  input: object;
}

/**
 * A model whose own cost doesn't grow with the prompt, unlike `fakeModel`, which checks all of it.
 * `callsAt` gives the calls of request number `n`. With none, the reply is 20 words.
 */
export function instantModel(callsAt: (n: number) => ScriptedCall[]): LanguageModelV4 {
  let requests = 0;
  return {
    specificationVersion: 'v4',
    provider: 'bench',
    modelId: 'instant',
    supportedUrls: {},
    doGenerate: () => Promise.reject(new Error('This model only streams.')),
    async doStream() {
      const n = requests++;
      const calls = callsAt(n);
      const parts: LanguageModelV4StreamPart[] = calls.length
        ? calls.map(({ tool, input }, index) => ({
            type: 'tool-call',
            toolCallId: `c${n}_${index}`,
            toolName: tool,
            input: JSON.stringify(input),
          }))
        : Array.from({ length: 20 }, () => ({ type: 'text-delta', id: 't', delta: 'word ' }));
      parts.push({
        type: 'finish',
        finishReason: { unified: calls.length ? 'tool-calls' : 'stop', raw: undefined },
        usage: {
          inputTokens: { total: undefined, noCache: undefined, cacheRead: undefined, cacheWrite: undefined },
          outputTokens: { total: undefined, text: undefined, reasoning: undefined },
        },
      });
      return { stream: ReadableStream.from(parts) };
    },
  };
}
