// The physical limit: a bare loop over doStream, with no validation, events or error handling.
import type {
  LanguageModelV4Prompt as Prompt,
  LanguageModelV4ToolCallPart as Call,
  LanguageModelV4ToolResultPart as Result,
} from '@ai-sdk/provider';
import { languageModel } from '../model.ts';
import type { Runner, Setup } from '../subject.ts';

export async function open(
  { tools, baseURL }: Setup,
  record?: (session: string, data: object) => void,
): Promise<Runner> {
  const model = await languageModel(baseURL);
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  const specs = tools.map(({ name, description, parameters }) => ({
    type: 'function' as const,
    name,
    description,
    inputSchema: parameters,
  }));

  async function execute(session: string, text: string, { toolCallId, toolName, input }: Call): Promise<Result> {
    record?.(session, { text, toolCallId, toolName, input });
    const value = await byName.get(toolName)!.run(input);
    const result: Result = { type: 'tool-result', toolCallId, toolName, output: { type: 'text', value } };
    record?.(session, result);
    return result;
  }

  return {
    async turn({ session, text: input, onText }) {
      const prompt: Prompt = [{ role: 'user', content: [{ type: 'text', text: input }] }];
      for (;;) {
        const calls: Call[] = [];
        const results: Promise<Result>[] = [];
        let text = '';
        for await (const part of (await model.doStream({ prompt, tools: specs })).stream) {
          if (part.type === 'text-delta') {
            text += part.delta;
            onText(part.delta);
          } else if (part.type === 'tool-call') {
            const call: Call = { ...part, input: JSON.parse(part.input) };
            calls.push(call);
            results.push(execute(session, text, call)); // starts while the model still streams
          }
        }
        if (!calls.length) return text;
        prompt.push(
          { role: 'assistant', content: [{ type: 'text', text }, ...calls] },
          { role: 'tool', content: await Promise.all(results) },
        );
      }
    },
  };
}
