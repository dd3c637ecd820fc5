import { AsyncLocalStorage } from 'node:async_hooks';
import { SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { BasicTracerProvider } from '@opentelemetry/sdk-trace-base';
import { subagents } from 'turnkeep/agents';
import { instrument } from 'turnkeep/otel';
import { fakeModel, providerError } from 'turnkeep/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { call, open, spy } from '../support/kit.js';
import { soon } from '../support/sessions.js';

class Reader extends MetricReader {
  async onShutdown() {}
  async onForceFlush() {}
}

async function traced(script, options = {}, content = undefined) {
  const [spans, live, reader] = [[], new Set(), new Reader()];
  const processor = { onStart: (span) => live.add(span), onEnd: (span) => (live.delete(span), spans.push(span)) };
  const model = fakeModel(script, { provider: 'mistral.chat', modelId: 'm:1' });
  const harness = open({ name: 'shop', model, ...options });
  const stop = await instrument(harness, {
    tracerProvider: new BasicTracerProvider({ spanProcessors: [processor] }),
    meterProvider: new MeterProvider({ readers: [reader] }),
    content,
  });
  const parentOf = (span) => spans.find((other) => other.spanContext().spanId === span.parentSpanContext?.spanId);
  const pathOf = (span) => (parentOf(span) ? `${pathOf(parentOf(span))} > ${span.name}` : span.name);
  const points = async (name) =>
    (await reader.collect()).resourceMetrics.scopeMetrics[0].metrics.find(({ descriptor }) => descriptor.name === name)
      .dataPoints;
  const paths = () => spans.map(pathOf);
  return { harness, session: harness.tenant('acme').session('s'), spans, live, paths, points, stop };
}

const everything = (spans) =>
  JSON.stringify(spans.map(({ attributes, events, status }) => [attributes, events, status]));

test('a turn is a trace of requests and calls, with metrics and no content', async () => {
  const usage = { finish: 'stop', inputTokens: 70, outputTokens: 7, cachedTokens: 20 };
  const { session, spans, paths, points } = await traced(
    [providerError(529, 'SECRET'), [call('pay', { a: 'SECRET' }, 'c1'), call('made_up')], ['SECRET', usage]],
    { tools: { pay: spy('write', () => 'SECRET').tool }, permissions: { allow: ['pay'] } },
  );
  const { turnId } = await session.run('SECRET');
  expect(paths().sort()).toEqual([
    'invoke_agent shop',
    ...Array(3).fill('invoke_agent shop > chat m:1'),
    'invoke_agent shop > execute_tool made_up',
    'invoke_agent shop > execute_tool pay',
  ]);
  expect(spans[0]).toMatchObject({
    status: { code: SpanStatusCode.ERROR },
    attributes: { 'error.type': 'model_failed' },
  });
  expect(spans.at(-2)).toMatchObject({
    kind: SpanKind.CLIENT,
    attributes: {
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': 'mistral_ai',
      'gen_ai.request.model': 'm:1',
      'gen_ai.conversation.id': 's',
      'gen_ai.usage.input_tokens': 70,
      'gen_ai.usage.cache_read.input_tokens': 20,
      'turnkeep.tenant': 'acme',
    },
  });
  expect(spans.at(-1).attributes).toMatchObject({ 'turnkeep.turn.id': turnId, 'turnkeep.status': 'completed' });
  expect(everything(spans)).not.toContain('SECRET');
  expect((await points('gen_ai.client.token.usage')).map(({ value }) => value.count)).toEqual([2, 2]);
  const tools = (await points('turnkeep.calls')).map(({ attributes }) => attributes['gen_ai.tool.name']);
  expect(tools.sort()).toEqual(['_OTHER', 'pay']);
});

test("content is recorded on request, as the host's hooks leave it", async () => {
  const hooks = { onInput: ({ text }) => ({ input: text.replace('4242', 'CARD') }) };
  const tools = { look: spy('read', () => 'found').tool };
  const { session, spans } = await traced([call('look', { q: 1 }), 'Here.'], { hooks, tools }, true);
  await session.run('Find 4242');
  const { attributes } = spans.at(-1);
  expect(JSON.parse(attributes['gen_ai.input.messages'])).toEqual([
    { role: 'user', parts: [{ type: 'text', content: 'Find CARD' }] },
  ]);
  expect(JSON.parse(attributes['gen_ai.output.messages'])[0].parts[0].content).toBe('Here.');
  expect(spans.find(({ name }) => name === 'execute_tool look').attributes).toMatchObject({
    'gen_ai.tool.call.arguments': '{"q":1}',
    'gen_ai.tool.call.result': 'found',
  });
});

test('a child is nested under the call that runs it, and parallel children under the turn', async () => {
  const agent = (task) => call('run_agent', { role: 'general', task });
  const script = [agent('a'), 'A.', [agent('b'), agent('c')], 'B.', 'C.', 'Done.'];
  const { session, paths, spans } = await traced(script, { plugins: [subagents()] });
  await session.run('go');
  expect(paths()).toContain('invoke_agent shop > execute_tool run_agent > invoke_agent shop > chat m:1');
  expect(new Set(spans.map((span) => span.spanContext().traceId)).size).toBe(1);
});

/** Runs `work`, and keeps the timers that it sets until they are cleared. What other tests have left sets timers too. */
async function withTimers(work) {
  const [context, timers] = [new AsyncLocalStorage(), new Set()];
  const { setTimeout: set, clearTimeout: clear } = globalThis;
  vi.stubGlobal('setTimeout', (...args) => {
    const timer = set(...args);
    context.getStore()?.add(timer);
    return timer;
  });
  vi.stubGlobal('clearTimeout', (timer) => (timers.delete(timer), clear(timer)));
  onTestFinished(() => void vi.unstubAllGlobals());
  const result = await context.run(timers, work);
  return { ...result, timers };
}

test('a waiting turn keeps no span or timer, and goes on under the same turn id', async () => {
  const { session, spans, live } = await traced([call('pay'), 'Paid.'], { tools: { pay: spy('write').tool } });
  const { pending, turnId, timers } = await withTimers(() => session.run('go'));
  await soon(() => expect([live.size, timers.size]).toEqual([0, 0]));
  await (await session.respond(pending[0].id, { approve: true })).result();
  const turns = spans.filter(({ name }) => name.startsWith('invoke_agent')).map(({ attributes }) => attributes);
  expect(turns).toMatchObject(
    ['waiting', 'completed'].map((s) => ({ 'turnkeep.status': s, 'turnkeep.turn.id': turnId })),
  );
  expect(live.size).toBe(0);
});

test('a failed turn is an error, and a cancelled one is not', async () => {
  const { session, spans, live } = await traced([providerError(401, 'Bad key'), ['Hm ', { delayMs: 60_000 }]]);
  await session.run('one').catch(() => {});
  session.on('text.delta', () => session.cancel());
  await session.run('two');
  expect(spans.map(({ status }) => status.code === SpanStatusCode.ERROR)).toEqual([true, true, false, false]);
  expect([spans[3].attributes['turnkeep.status'], live.size]).toEqual(['cancelled', 0]);
});

test('a turn that this process loses has its spans ended', async () => {
  const { session, harness, spans, live } = await traced(() => ['Hm ', { delayMs: 60_000 }]);
  const streaming = (of) => new Promise((resolve) => (of.on('text.delta', resolve), of.submit('go')));
  await streaming(session);
  await streaming(harness.session('other'));
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  await session.delete();
  await vi.advanceTimersByTimeAsync(30_000);
  expect(live.size).toBe(2);
  await harness.close();
  expect([spans.at(-1).attributes['turnkeep.status'], live.size]).toEqual(['interrupted', 0]);
});

test('it can be stopped, and refuses a bad option', async () => {
  const { session, harness, spans, stop } = await traced(['Hi.']);
  stop();
  await session.run('go');
  expect(spans).toEqual([]);
  await expect(instrument(harness, { contents: true })).rejects.toThrow('Did you mean "content"?');
});
