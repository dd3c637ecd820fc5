import { createAnthropic } from '@ai-sdk/anthropic';
import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { createOpenAI } from '@ai-sdk/openai';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';

const providers = {
  anthropic: (settings) => createAnthropic(settings)('claude-sonnet-4-5'),
  chat: (settings) => createOpenAI(settings).chat('gpt-4o'),
  responses: (settings) => createOpenAI(settings).responses('gpt-5'),
  google: (settings) => createGoogleGenerativeAI(settings)('gemini-2.5-pro'),
  compatible: (settings, id = 'local') => createOpenAICompatible({ name: 'local', ...settings })(id),
};

/** A real provider's model whose `fetch` gives these replies: a `Response`, or a list of server-sent events. */
export function wire(provider, replies, modelId = undefined) {
  const bodies = [];
  const fetch = async (_url, { body }) => {
    const reply = replies[bodies.push(JSON.parse(body)) - 1] ?? refusal(400, { message: 'No reply is left.' });
    if (reply instanceof Response) return reply;
    const events = reply.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
    return new Response(events, { headers: { 'content-type': 'text/event-stream' } });
  };
  return { model: providers[provider]({ apiKey: 'test', baseURL: 'http://model.test', fetch }, modelId), bodies };
}

export const refusal = (status, error, headers = {}) =>
  Response.json({ type: 'error', error: { type: 'invalid_request_error', ...error } }, { status, headers });

/** Each format's `reply` ends on the events that carry its finish reason. `cut` leaves those out. */
export const claude = {
  text: (text) => [
    { type: 'text', text: '' },
    { type: 'text_delta', text },
  ],
  thinking: (thinking, signature) => [
    { type: 'thinking', thinking: '' },
    { type: 'thinking_delta', thinking },
    { type: 'signature_delta', signature },
  ],
  call: (name, json = '{}', id = 'toolu_1') => [
    { type: 'tool_use', id, name, input: {} },
    { type: 'input_json_delta', partial_json: json },
  ],
  cut: (blocks, usage = { input_tokens: 10 }) => [
    { type: 'message_start', message: { id: 'm', model: 'claude-sonnet-4-5', role: 'assistant', usage } },
    ...blocks.flatMap(([content_block, ...deltas], index) => [
      { type: 'content_block_start', index, content_block },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
  ],
  reply: (blocks, stop_reason = 'end_turn', usage = undefined) => [
    ...claude.cut(blocks, usage),
    { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: 5 } },
    { type: 'message_stop' },
  ],
};

export const chat = {
  text: (content) => ({ content }),
  call: (name, json = '{}', id = 'call_1', index = 0) => ({
    tool_calls: [{ index, id, type: 'function', function: { name, arguments: json } }],
  }),
  cut: (deltas) => deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
  reply: (deltas, finish_reason = 'stop') => [
    ...chat.cut(deltas),
    { choices: [{ index: 0, delta: {}, finish_reason }] },
  ],
};

export const gemini = {
  text: (text) => ({ text }),
  call: (name, json = '{}') => ({ functionCall: { name, args: JSON.parse(json) } }),
  cut: (parts) => [{ candidates: [{ content: { role: 'model', parts } }] }],
  reply: (parts, finishReason = 'STOP') => [...gemini.cut(parts), { candidates: [{ finishReason }] }],
};

export const responses = {
  text: (delta) => [
    { type: 'message', id: 'msg_1' },
    { type: 'response.output_text.delta', item_id: 'msg_1', delta },
  ],
  reasoning: (encrypted_content) => [{ type: 'reasoning', id: 'rs_1', encrypted_content }],
  call: (name, json = '{}') => [
    { type: 'function_call', id: 'fc_1', call_id: 'call_1', name, arguments: json, status: 'completed' },
  ],
  cut: (items) => [
    { type: 'response.created', response: { id: 'r', created_at: 1, model: 'gpt-5' } },
    ...items.flatMap(([item, ...deltas], output_index) => [
      { type: 'response.output_item.added', output_index, item },
      ...deltas,
      { type: 'response.output_item.done', output_index, item },
    ]),
  ],
  reply: (items) => [
    ...responses.cut(items),
    { type: 'response.completed', response: { usage: { input_tokens: 10, output_tokens: 5 } } },
  ],
};

export const formats = Object.entries({ anthropic: claude, chat, responses, google: gemini, compatible: chat });

export const done = (format) => format.reply([format.text('done')]);
