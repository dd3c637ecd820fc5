import type * as Api from '@opentelemetry/api';
import { outputText, type HarnessEvent } from 'turnkeep';
import { clip, messages, modelAttributes, usageAttributes, type instrumentsOf } from './conventions.js';

export interface Telemetry {
  api: typeof Api;
  tracer: Api.Tracer;
  instruments: ReturnType<typeof instrumentsOf>;
  agent: string;
  content: boolean;
}

/** An open span. Its `labels` have few possible values, so metrics can carry them. */
interface Operation {
  span: Api.Span;
  labels: Api.Attributes;
  began: number;
}

interface Failure {
  type: string;
  message?: string;
}

const secondsSince = (began: number) => (performance.now() - began) / 1000;

/** The spans of one turn, from when it starts or resumes here until it ends or waits. */
export class TurnSpans {
  /** The span that a child's turn belongs under. */
  parent: Api.Span | undefined;
  deadline: NodeJS.Timeout | undefined;
  isOver = false;
  readonly #telemetry: Telemetry;
  readonly #session: Api.Attributes;
  readonly #began = performance.now();
  readonly #calls = new Map<string, Operation>();
  #turnId: string | undefined;
  #opened: Operation | undefined;
  #step: (Operation & { text: string; answered: boolean }) | undefined;

  constructor(telemetry: Telemetry, tenant: string, id: string) {
    this.#telemetry = telemetry;
    this.#session = { 'gen_ai.conversation.id': id, 'turnkeep.tenant': tenant || undefined };
  }

  get isOpen(): boolean {
    return !!this.#opened || this.#turnId !== undefined;
  }

  /** Opened on first use, by when `parent` is known. */
  get #turn(): Operation {
    const agent = this.#telemetry.agent || undefined;
    return (this.#opened ??= this.#start('invoke_agent', agent, { 'gen_ai.agent.name': agent }, this.#began));
  }

  /** The call that waits for a child if only one can be it, and otherwise the turn. */
  parentOfChild(background: boolean): Api.Span {
    const [call, another] = this.#calls.values();
    return (call && !another && !background ? call : this.#turn).span;
  }

  recordInput(text: string): void {
    this.#turn.span.setAttribute('gen_ai.input.messages', messages('user', text));
  }

  record(event: HarnessEvent): void {
    const { instruments, content } = this.#telemetry;
    switch (event.type) {
      case 'turn.started':
        return void (this.#turnId = event.turnId);
      case 'turn.waiting':
        this.#turnId = event.turnId;
        return this.#finish('waiting');
      case 'turn.ended':
        return this.#endTurn(event);
      case 'step.started': {
        const model = modelAttributes(event.model);
        this.#turn.span.setAttributes(model);
        this.#step = { ...this.#start('chat', model['gen_ai.request.model'], model), text: '', answered: false };
        return;
      }
      case 'text.delta':
      case 'reasoning.delta':
        return this.#onDelta(content && event.type === 'text.delta' ? event.text : '');
      case 'step.retried':
        return this.#closeStep({ type: 'model_failed', message: event.reason });
      case 'step.ended':
        return this.#endStep(event);
      case 'tool.started': {
        const call = this.#startCall(event);
        if (content) call.span.setAttribute('gen_ai.tool.call.arguments', clip(JSON.stringify(event.input)));
        return void this.#calls.set(event.callId, call);
      }
      case 'tool.ended':
        return this.#endCall(event);
      case 'request.opened': {
        const { kind, tool } = event.request;
        return void this.#turn.span.addEvent('turnkeep.request', { 'turnkeep.kind': kind, 'gen_ai.tool.name': tool });
      }
      case 'context.compacted':
        instruments.compactions.add(1, { 'turnkeep.kind': event.kind });
        return void this.#opened?.span.addEvent('turnkeep.compaction', { 'turnkeep.kind': event.kind });
      default:
    }
  }

  /** Ends whatever is open, for a turn that no longer runs here. */
  abandon(): void {
    clearTimeout(this.deadline);
    if (this.#opened && !this.isOver) this.#finish('interrupted');
    this.isOver = true;
  }

  #endTurn({ turnId, status, usage, limit, text, error }: HarnessEvent<'turn.ended'>): void {
    const { span, labels } = this.#turn;
    this.#turnId = turnId;
    span.setAttributes({ ...usageAttributes(usage), 'turnkeep.limit': limit });
    if (this.#telemetry.content)
      span.setAttribute(
        'gen_ai.output.messages',
        messages('assistant', text, status === 'completed' ? 'stop' : status),
      );
    this.#telemetry.instruments.turns.add(1, { ...labels, 'turnkeep.status': status });
    this.#finish(status, error ? { type: error.code, message: error.message } : limit && { type: 'limit' });
  }

  #finish(status: string, failure?: Failure): void {
    this.isOver = true;
    this.#closeStep(failure);
    for (const { span } of [...this.#calls.values(), this.#turn]) span.setAttribute('turnkeep.status', status);
    for (const call of this.#calls.values()) this.#end(call);
    this.#turn.span.setAttributes({ 'turnkeep.turn.id': this.#turnId });
    this.#end(this.#turn, failure);
  }

  #onDelta(text: string): void {
    const step = this.#step;
    if (!step) return;
    step.text += text;
    if (step.answered) return;
    step.answered = true;
    const seconds = secondsSince(step.began);
    step.span.setAttribute('gen_ai.response.time_to_first_chunk', seconds);
    this.#telemetry.instruments.firstChunk.record(seconds, step.labels);
  }

  #endStep({ usage }: HarnessEvent<'step.ended'>): void {
    if (!this.#step) return;
    const { span, labels, text } = this.#step;
    const { tokens, cachedTokens, cost } = this.#telemetry.instruments;
    span.setAttributes(usageAttributes(usage));
    if (text) span.setAttribute('gen_ai.output.messages', messages('assistant', text, 'stop'));
    tokens.record(usage.inputTokens, { ...labels, 'gen_ai.token.type': 'input' });
    tokens.record(usage.outputTokens, { ...labels, 'gen_ai.token.type': 'output' });
    cachedTokens.add(usage.cachedTokens, labels);
    if (usage.costUsd !== undefined) cost.add(usage.costUsd, labels);
    this.#closeStep();
  }

  #closeStep(failure?: Failure): void {
    if (this.#step) this.#end(this.#step, failure);
    this.#step = undefined;
  }

  #startCall({ tool, callId }: { tool: string; callId: string }): Operation {
    const call = this.#start('execute_tool', tool, { 'gen_ai.tool.name': tool });
    call.span.setAttributes({ 'gen_ai.tool.call.id': callId, 'gen_ai.tool.type': 'function' });
    return call;
  }

  #endCall(event: HarnessEvent<'tool.ended'>): void {
    const { callId, status, output } = event;
    const started = this.#calls.get(callId);
    const call = started ?? this.#startCall(event);
    this.#calls.delete(callId);
    // A model can make up any name, and each would become a time series.
    if (!started && status !== 'denied') call.labels['gen_ai.tool.name'] = '_OTHER';
    call.span.setAttribute('turnkeep.status', status);
    if (this.#telemetry.content) call.span.setAttribute('gen_ai.tool.call.result', clip(outputText(output)));
    this.#telemetry.instruments.calls.add(1, { ...call.labels, 'turnkeep.status': status });
    this.#end(call, status === 'error' || status === 'unknown' ? { type: `tool_${status}` } : undefined);
  }

  #start(operation: string, subject: string | undefined, own: Api.Attributes, began = performance.now()): Operation {
    const { api, tracer } = this.#telemetry;
    const parent = operation === 'invoke_agent' ? this.parent : this.#turn.span;
    const labels = { 'gen_ai.operation.name': operation, ...(subject && own) };
    const span = tracer.startSpan(
      subject ? `${operation} ${subject}` : operation,
      {
        kind: operation === 'chat' ? api.SpanKind.CLIENT : api.SpanKind.INTERNAL,
        attributes: { ...labels, ...this.#session },
        ...(operation === 'invoke_agent' && { startTime: Date.now() - (performance.now() - began) }),
      },
      // The active context may be that of an earlier command, whose turn this one was queued behind.
      parent ? api.trace.setSpan(api.ROOT_CONTEXT, parent) : api.ROOT_CONTEXT,
    );
    return { span, labels, began };
  }

  #end({ span, labels, began }: Operation, failure?: Failure): void {
    const { api, instruments, content } = this.#telemetry;
    const error = failure && { 'error.type': failure.type };
    // A provider's message may quote the request.
    if (error)
      span
        .setAttributes(error)
        .setStatus({ code: api.SpanStatusCode.ERROR, message: content ? failure.message : undefined });
    instruments.duration.record(secondsSince(began), { ...labels, ...error });
    span.end();
  }
}
