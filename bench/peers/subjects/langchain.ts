import type { CallbackManagerForLLMRun } from '@langchain/core/callbacks/manager';
import { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { AIMessageChunk, type BaseMessage, type ToolMessage } from '@langchain/core/messages';
import { ChatGenerationChunk } from '@langchain/core/outputs';
import type { AnyStateSchema, BaseCheckpointSaver } from '@langchain/langgraph';
import { createAgent, tool } from 'langchain';
import { z } from 'zod';
import { onlyStreams, reply } from '../model.ts';
import { INSTRUCTIONS, MAX_STEPS, type Runner, type Setup, type Turn } from '../subject.ts';

/** The script behind LangChain's own chat model interface. */
class Scripted extends BaseChatModel {
  _generate = onlyStreams;

  _llmType() {
    return 'scripted';
  }

  override bindTools() {
    return this;
  }

  override async *_streamResponseChunks(messages: BaseMessage[], _options: unknown, run?: CallbackManagerForLLMRun) {
    const last = messages.at(-1)!;
    const count = () => messages.filter(({ type }) => type === 'tool').length;
    let index = 0;
    for await (const part of reply(last.type === 'tool' ? (last as ToolMessage).tool_call_id : last.text, count)) {
      if (part.type !== 'text-delta' && part.type !== 'tool-call') continue;
      const text = part.type === 'text-delta' ? part.delta : '';
      const calls =
        part.type === 'tool-call'
          ? [{ id: part.toolCallId, name: part.toolName, args: part.input, index: index++ }]
          : [];
      const message = new AIMessageChunk({ content: text, tool_call_chunks: calls });
      const chunk = new ChatGenerationChunk({ text, message });
      yield chunk;
      await run?.handleLLMNewToken(text, undefined, undefined, undefined, undefined, { chunk });
    }
  }
}

async function chatModel(baseURL?: string): Promise<BaseChatModel> {
  if (!baseURL) return new Scripted({});
  const { ChatOpenAI } = await import('@langchain/openai');
  return new ChatOpenAI({ model: 'scripted', apiKey: 'unused', useResponsesApi: false, configuration: { baseURL } });
}

export async function open(
  { tools, baseURL }: Setup,
  persistence?: { checkpointer: BaseCheckpointSaver; stateSchema: AnyStateSchema },
): Promise<Runner> {
  const agent = createAgent({
    model: await chatModel(baseURL),
    systemPrompt: INSTRUCTIONS,
    tools: tools.map(({ name, description, parameters, run }) =>
      tool(run, { name, description, schema: z.fromJSONSchema(parameters) }),
    ),
    ...persistence,
  });

  async function run(input: Parameters<typeof agent.stream>[0], { session, onText }: Turn) {
    const stream = await agent.stream(input, {
      streamMode: ['messages', 'updates'],
      recursionLimit: MAX_STEPS,
      configurable: { thread_id: session },
    });
    let final: BaseMessage | undefined;
    for await (const [mode, data] of stream) {
      if (mode === 'updates') final = data.model_request?.messages.at(-1) ?? final;
      else if (data[0].type === 'ai' && data[0].content) onText(data[0].content as string);
    }
    return final?.text;
  }

  return {
    turn: (turn) => run({ messages: [{ id: turn.id, role: 'user', content: turn.text }] }, turn),
    recover: persistence && ((turn) => run(null, turn)),
  };
}
