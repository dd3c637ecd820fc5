import { isLoopFinished, tool, ToolLoopAgent } from 'ai';
import { z } from 'zod';
import { languageModel } from '../model.ts';
import { INSTRUCTIONS, type BenchTool, type Runner, type Setup } from '../subject.ts';

const define = ({ description, parameters, run }: BenchTool) =>
  tool({ description, inputSchema: z.fromJSONSchema(parameters), execute: run });

export async function open({ tools, baseURL }: Setup): Promise<Runner> {
  const agent = new ToolLoopAgent({
    model: await languageModel(baseURL),
    instructions: INSTRUCTIONS,
    tools: Object.fromEntries(tools.map((each) => [each.name, define(each)])),
    stopWhen: isLoopFinished(),
    telemetry: { isEnabled: false },
  });
  return {
    async turn({ text, onText }) {
      const result = await agent.stream({ prompt: text });
      for await (const part of result.stream) {
        if (part.type === 'text-delta') onText(part.text);
        else if (part.type === 'error') throw part.error;
      }
      return result.text;
    },
  };
}
