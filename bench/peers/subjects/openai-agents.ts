import { Agent, OpenAIProvider, Runner as AgentRunner, setTracingDisabled, tool } from '@openai/agents';
import type { AgentInputItem, AssistantMessageItem, FunctionCallItem, Model } from '@openai/agents';
import { z } from 'zod';
import { onlyStreams, reply } from '../model.ts';
import { INSTRUCTIONS, MAX_STEPS, type Runner, type Setup } from '../subject.ts';

const usage = { inputTokens: 10, outputTokens: 10, totalTokens: 20 };
let serial = 0;

/** The script behind the SDK's own model interface. */
const scripted: Model = {
  getResponse: onlyStreams,
  async *getStreamedResponse(request) {
    const input = request.input as AgentInputItem[];
    const last = input.at(-1) as { callId?: string; content: string };
    const count = () => input.filter(({ type }) => type === 'function_call_result').length;
    const calls: FunctionCallItem[] = [];
    let text = '';
    yield { type: 'response_started' };
    for await (const part of reply(last.callId ?? last.content, count)) {
      if (part.type === 'text-delta') {
        text += part.delta;
        yield { type: 'output_text_delta', delta: part.delta };
      } else if (part.type === 'tool-call') {
        const { toolCallId: callId, toolName: name, input: args } = part;
        calls.push({ type: 'function_call', callId, name, arguments: args, status: 'completed' });
      }
    }
    const message: AssistantMessageItem = {
      type: 'message',
      role: 'assistant',
      status: 'completed',
      content: [{ type: 'output_text', text }],
    };
    yield { type: 'response_done', response: { id: `r${serial++}`, usage, output: [message, ...calls] } };
  },
};

export async function open({ tools, baseURL }: Setup): Promise<Runner> {
  setTracingDisabled(true);
  const agent = new Agent({
    name: 'bench',
    instructions: INSTRUCTIONS,
    model: baseURL
      ? await new OpenAIProvider({ baseURL, apiKey: 'unused', useResponses: false }).getModel('scripted')
      : scripted,
    tools: tools.map(({ name, description, parameters, run }) =>
      tool({ name, description, parameters: z.fromJSONSchema(parameters) as z.ZodObject, execute: run }),
    ),
  });
  const runner = new AgentRunner({ tracingDisabled: true });
  return {
    async turn({ text, onText }) {
      const result = await runner.run(agent, text, { stream: true, maxTurns: MAX_STEPS });
      for await (const event of result) {
        if (event.type === 'raw_model_stream_event' && event.data.type === 'output_text_delta')
          onText(event.data.delta);
      }
      await result.completed;
      return result.finalOutput;
    },
  };
}
