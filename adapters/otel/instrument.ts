import { randomUUID } from 'node:crypto';
import type { MeterProvider, TracerProvider } from '@opentelemetry/api';
import { checkOptions, importPeer, shapes, type Harness, type HarnessEvent, type Scope } from 'turnkeep';
import { instrumentsOf } from './conventions.js';
import { TurnSpans, type Telemetry } from './turn-spans.js';

export interface InstrumentOptions {
  /** Default: the global one. */
  tracerProvider?: TracerProvider;
  /** Default: the global one, as it is at the time of the call. */
  meterProvider?: MeterProvider;
  /** Also records inputs, replies, tools' arguments and results, and error messages. Default: false. */
  content?: boolean;
}

const provider = (method: string, title: string) => shapes.orImplementation(method, { title });
const optionsShape = shapes.object({
  tracerProvider: provider('getTracer', 'a TracerProvider'),
  meterProvider: provider('getMeter', 'a MeterProvider'),
  content: shapes.boolean,
});

/** How long a turn that has stopped may take to say how it ended. */
const GRACE_MS = 30_000;

const keyOf = (tenant: string, id: string) => `${tenant}\n${id}`;

/** Reports the turns that run in this process from now on, until the harness closes or the returned function is called. */
export async function instrument<Context>(
  harness: Harness<Context>,
  options: InstrumentOptions = {},
): Promise<() => void> {
  checkOptions(harness, provider('onClosing', 'a harness'), 'The first argument of instrument');
  checkOptions(options, optionsShape, 'instrument');
  const api = await importPeer('@opentelemetry/api', () => import('@opentelemetry/api'));
  const { tracerProvider = api.trace, meterProvider = api.metrics, content = false } = options;
  const telemetry: Telemetry = {
    api,
    tracer: tracerProvider.getTracer('turnkeep'),
    instruments: instrumentsOf(meterProvider.getMeter('turnkeep')),
    agent: harness.name,
    content,
  };
  const turns = new Map<string, TurnSpans>();

  function spansOf(tenant: string, id: string): TurnSpans {
    const key = keyOf(tenant, id);
    if (!turns.has(key)) turns.set(key, new TurnSpans(telemetry, tenant, id));
    return turns.get(key)!;
  }

  function release(key: string, spans: TurnSpans): void {
    spans.abandon();
    if (turns.get(key) === spans) turns.delete(key);
  }

  /** Events tell neither whose child a session is, nor that this process has lost a turn. A plugin's scope does. */
  function onRun({ session: { tenant, id, parentId, background }, signal }: Scope) {
    const spans = spansOf(tenant, id);
    if (parentId !== undefined) spans.parent = turns.get(keyOf(tenant, parentId))?.parentOfChild(!!background);
    const releaseLater = (evenIfOpen: boolean) => {
      clearTimeout(spans.deadline);
      spans.deadline = setTimeout(() => (evenIfOpen || !spans.isOpen) && release(keyOf(tenant, id), spans), GRACE_MS);
      spans.deadline.unref();
    };
    // Work between turns, such as a rewind, opens no span and has no last event.
    releaseLater(signal.aborted);
    // A run stops before the commit that ends its turn, so its last events are still to come.
    signal.addEventListener('abort', () => spans.isOver || releaseLater(true), { once: true });
    return {};
  }

  /** Reads the input from the log, where it is as the host's hooks have left it. */
  async function recordInput({ session, self, step }: Scope & { step: number }): Promise<void> {
    if (step > 0) return;
    const input = (await self.items({ steps: 1 })).items.findLast((item) => item.kind === 'input');
    if (input) turns.get(keyOf(session.tenant, session.id))?.recordInput(input.text);
  }

  function onEvent(event: HarnessEvent): void {
    const key = keyOf(event.tenant, event.sessionId);
    const earlier = turns.get(key);
    if (earlier && event.type === 'turn.started') release(key, earlier);
    // Answers and warnings also come where no turn is running.
    if (!earlier && !/^(turn|step|tool)\./.test(event.type)) return;
    const spans = spansOf(event.tenant, event.sessionId);
    spans.record(event);
    if (spans.isOver) release(key, spans);
  }

  const name = `otel-${randomUUID()}`;
  harness.use({ name, tools: onRun, ...(content && { hooks: { beforeStep: recordInput } }) });
  const unsubscribe = harness.on('*', onEvent);
  function stop(): void {
    unsubscribe();
    harness.use({ name });
    for (const [key, spans] of turns) release(key, spans);
  }
  harness.onClosing(stop);
  return stop;
}
