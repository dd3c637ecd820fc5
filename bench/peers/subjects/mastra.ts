import { Agent } from '@mastra/core/agent';
import type { MastraModelOutput } from '@mastra/core/stream';
import { createTool } from '@mastra/core/tools';
import type { Memory } from '@mastra/memory';
import { z } from 'zod';
import { languageModel } from '../model.ts';
import { INSTRUCTIONS, MAX_STEPS, type BenchTool, type Runner, type Setup, type Turn } from '../subject.ts';

const define = ({ name, description, parameters, run }: BenchTool) =>
  createTool({ id: name, description, inputSchema: z.fromJSONSchema(parameters), execute: run });

export async function createAgent({ tools, baseURL }: Setup, memory?: Memory) {
  return new Agent({
    id: 'bench',
    name: 'bench',
    instructions: INSTRUCTIONS,
    model: await languageModel(baseURL),
    tools: Object.fromEntries(tools.map((tool) => [tool.name, define(tool)])),
    memory,
  });
}

export async function drain<Output>(output: MastraModelOutput<Output>, onText: Turn['onText']): Promise<string> {
  for await (const chunk of output.fullStream) {
    if (chunk.type === 'text-delta') onText(chunk.payload.text);
    else if (chunk.type === 'error') throw chunk.payload.error;
  }
  return output.text;
}

export async function open(setup: Setup): Promise<Runner> {
  const agent = await createAgent(setup);
  return { turn: async ({ text, onText }) => drain(await agent.stream(text, { maxSteps: MAX_STEPS }), onText) };
}
