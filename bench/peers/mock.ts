// The scripted model as a loopback server of OpenAI's streamed chat completions. Prints its base URL.
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { reply } from './model.ts';

interface Body {
  messages?: { role: string; tool_call_id?: string; content: string | { text: string }[] }[];
}

const usage = { prompt_tokens: 10, completion_tokens: 10, total_tokens: 20 };
let serial = 0;

const server = createServer(async (request, response) => {
  const { messages } = (await json(request).catch(() => ({}))) as Body;
  if (!messages) return response.destroy();
  const { tool_call_id, content } = messages.at(-1)!;
  const cursor = tool_call_id ?? (typeof content === 'string' ? content : content.at(-1)!.text);
  const step = Number(cursor.split('_')[2]);
  if (messages.filter(({ role }) => role === 'tool').length !== step) {
    return response.writeHead(400).end('{"error":{"message":"incomplete history"}}');
  }
  const head = { id: `r${serial++}`, object: 'chat.completion.chunk', created: 1, model: 'scripted' };
  const send = (delta: object, finish_reason: string | null = null, rest?: object) =>
    response.write(`data: ${JSON.stringify({ ...head, choices: [{ index: 0, delta, finish_reason }], ...rest })}\n\n`);
  let index = 0;
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for await (const part of reply(cursor, () => 0)) {
    if (part.type === 'stream-start') send({ role: 'assistant' });
    else if (part.type === 'text-delta') send({ content: part.delta });
    else if (part.type === 'finish') send({}, index ? 'tool_calls' : 'stop', { usage });
    else if (part.type === 'tool-call') {
      const call = { name: part.toolName, arguments: part.input };
      send({ tool_calls: [{ index: index++, id: part.toolCallId, type: 'function', function: call }] });
    }
  }
  response.end('data: [DONE]\n\n');
});
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`));
