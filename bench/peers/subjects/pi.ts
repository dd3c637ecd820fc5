import { Agent, type AgentTool } from '@earendil-works/pi-agent-core';
import { piModels, textOf } from '../pi-models.ts';
import { INSTRUCTIONS, type BenchTool, type Runner, type Setup } from '../subject.ts';

const define = ({ name, description, parameters, run }: BenchTool): AgentTool => ({
  name,
  label: name,
  description,
  parameters,
  execute: async (_id, input) => ({ content: [{ type: 'text', text: await run(input) }], details: {} }),
});

export async function open({ tools, baseURL }: Setup): Promise<Runner> {
  const { models, model } = await piModels('@earendil-works/pi-agent-core', baseURL);
  const piTools = tools.map(define);
  return {
    async turn({ text, onText }) {
      const agent = new Agent({
        initialState: { systemPrompt: INSTRUCTIONS, model, tools: piTools },
        streamFn: models.streamSimple.bind(models),
      });
      agent.subscribe((event) => {
        if (event.type === 'message_update' && event.assistantMessageEvent.type === 'text_delta')
          onText(event.assistantMessageEvent.delta);
      });
      await agent.prompt(text);
      const last = agent.state.messages.at(-1);
      if (last?.role !== 'assistant') return undefined;
      if (last.errorMessage) throw new Error(last.errorMessage);
      return textOf(last);
    },
  };
}
