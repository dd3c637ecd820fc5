import { randomBytes } from 'node:crypto';
import type {
  LanguageModelV4StreamPart,
  LanguageModelV4ToolCall,
  LanguageModelV4Usage,
  SharedV4ProviderMetadata,
} from '@ai-sdk/provider';
import { messageOf } from '../common/harness-error.js';
import { isRecord, parseJson, toJson, type JsonObject } from '../common/json.js';
import type { Blobs } from '../session/blobs.js';
import { storeContent } from '../session/content.js';
import { isHostCall, tokensOf, type CallPart, type PartOptions, type ReplyPart } from '../session/messages.js';
import type { Usage } from '../session/types.js';
import { classify, type Failure } from './failure.js';
import type { ModelTarget } from './target.js';

/** Gets a reply's parts as they arrive. */
export interface ReplySink {
  /** Call ids that the session has used. */
  usedIds: ReadonlySet<string>;
  text(delta: string): void;
  reasoning(delta: string): void;
  call(part: CallPart, malformed: string | undefined): void;
}

type Block = { type: 'text' | 'reasoning'; text: string } & PartOptions;

const MAX_CALLS = 256;
const MAX_REPLY_LENGTH = 8_000_000;
/** More tokens than any request holds. */
const ABSURD_TOKENS = 20_000_000;

/** Builds one reply from the parts of its stream. */
export class Reply {
  /** Set when the stream has finished properly. `cut`: at the output limit. */
  finish: 'done' | 'cut' | undefined;
  failure: Failure | undefined;
  malformed: Record<string, string> | undefined;
  readonly #parts: ReplyPart[] = [];
  readonly #open = { text: new Map<string, Block>(), reasoning: new Map<string, Block>() };
  readonly #callMetadata = new Map<string, SharedV4ProviderMetadata>();
  readonly #callIds = new Set<string>();
  readonly #files: { placeholder: Block; part: object }[] = [];
  readonly #sink: ReplySink | undefined;
  #usage: LanguageModelV4Usage | undefined;
  #length = 0;

  constructor(sink?: ReplySink) {
    this.#sink = sink;
  }

  /** Returns whether the part was content, as opposed to a sign of life. */
  add(part: LanguageModelV4StreamPart): boolean {
    switch (part.type) {
      case 'text-delta':
      case 'reasoning-delta': {
        const kind = part.type === 'text-delta' ? 'text' : 'reasoning';
        this.#block(kind, part).text += part.delta;
        if (part.delta) this.#sink?.[kind](part.delta);
        return this.#grow(part.delta);
      }
      case 'text-start':
      case 'reasoning-start':
        this.#block(part.type === 'text-start' ? 'text' : 'reasoning', part);
        return true;
      case 'text-end':
      case 'reasoning-end': {
        const kind = part.type === 'text-end' ? 'text' : 'reasoning';
        this.#block(kind, part);
        return this.#open[kind].delete(part.id);
      }
      case 'tool-input-start':
      case 'tool-input-delta':
      case 'tool-input-end':
        if (part.providerMetadata) this.#callMetadata.set(part.id, part.providerMetadata);
        return part.type !== 'tool-input-delta' || this.#grow(part.delta);
      case 'tool-call':
        this.#addCall(part);
        return true;
      case 'tool-result': {
        const { toolCallId, toolName, result, isError, preliminary } = part;
        const output = { type: isError ? ('error-json' as const) : ('json' as const), value: toJson(result) };
        if (!preliminary)
          this.#parts.push(withMetadata({ type: 'tool-result', toolCallId, toolName, output }, part.providerMetadata));
        return true;
      }
      case 'custom':
        this.#parts.push(withMetadata({ type: 'custom', kind: part.kind }, part.providerMetadata));
        return true;
      case 'file':
      case 'reasoning-file': {
        const placeholder: Block = { type: 'text', text: '' };
        this.#parts.push(placeholder);
        this.#files.push({ placeholder, part: { ...part, providerOptions: part.providerMetadata } });
        return true;
      }
      case 'error':
        this.failure ??= classify(part.error, true);
        return false;
      case 'finish':
        this.#usage = part.usage;
        this.#end(part.finishReason);
        return true;
      default:
        return false;
    }
  }

  /** Moves the files that the model made into blobs. */
  async storeFiles(blobs: Blobs): Promise<void> {
    for (const { placeholder, part } of this.#files.splice(0)) {
      this.#parts.splice(this.#parts.indexOf(placeholder), 1, ...(await storeContent([part], blobs)));
    }
  }

  /** The parts worth keeping. Calls are kept only if they will run, and reasoning only if it is whole. */
  content(withCalls: boolean): ReplyPart[] {
    const unfinished = new Set<ReplyPart>(this.finish === 'done' ? [] : this.#open.reasoning.values());
    const answered = (id: string) => this.#parts.some((part) => part.type === 'tool-result' && part.toolCallId === id);
    const goesOn = withCalls && this.#parts.some(isHostCall);
    return this.#parts.filter((part) => {
      if (part.type === 'tool-call') return goesOn || (part.providerExecuted && answered(part.toolCallId));
      if (part.type !== 'text' && part.type !== 'reasoning') return true;
      part.text = part.text.toWellFormed();
      return part.type === 'text' ? part.text !== '' : !unfinished.has(part);
    });
  }

  /** The parts as they stand, finished or not. */
  soFar(): ReplyPart[] {
    return this.#parts;
  }

  get hasCalls(): boolean {
    return this.#callIds.size > 0;
  }

  /** Whether the provider has counted, and so will bill, this request. */
  get counted(): boolean {
    return !!this.#usage?.inputTokens?.total;
  }

  /** The provider's figures, or local estimates where those are absent, zero or absurd. */
  usage(target: ModelTarget, estimatedInput: number): Usage {
    const sane = (count: number | undefined) => (count! > 0 && count! < ABSURD_TOKENS ? count : undefined);
    const reported = this.#usage?.inputTokens;
    const input = sane(reported?.total) ?? estimatedInput;
    const output = sane(this.#usage?.outputTokens?.total) ?? tokensOf(this.#parts);
    const cacheRead = Math.min(input, sane(reported?.cacheRead) ?? 0);
    const usage: Usage = { inputTokens: input, outputTokens: output, cachedTokens: cacheRead };
    if (target.cost)
      usage.costUsd = target.cost({
        input,
        output,
        cacheRead,
        cacheWrite: Math.min(input - cacheRead, sane(reported?.cacheWrite) ?? 0),
      });
    return usage;
  }

  #block(
    type: Block['type'],
    { id, providerMetadata }: { id: string; providerMetadata?: SharedV4ProviderMetadata },
  ): Block {
    let block = this.#open[type].get(id);
    if (!block) {
      this.#open[type].set(id, (block = { type, text: '' }));
      this.#parts.push(block);
    }
    return withMetadata(block, providerMetadata);
  }

  #grow(delta: string): boolean {
    this.#length += delta.length;
    if (this.#length > MAX_REPLY_LENGTH)
      this.failure ??= { kind: 'final', message: `The reply passed ${MAX_REPLY_LENGTH} characters.` };
    return delta !== '';
  }

  #addCall({
    toolCallId: given,
    toolName,
    input: text,
    providerExecuted,
    providerMetadata,
  }: LanguageModelV4ToolCall): void {
    if (this.#callIds.size >= MAX_CALLS)
      return void (this.failure ??= { kind: 'final', message: `The reply has over ${MAX_CALLS} calls.` });
    const usable =
      providerExecuted || (/^[\w-]{1,40}$/.test(given) && !this.#callIds.has(given) && !this.#sink?.usedIds.has(given));
    const toolCallId = usable ? given : `call_${randomBytes(10).toString('hex')}`;
    const { input, malformed } = readArguments(text);
    const name = providerExecuted ? toolName : toolName.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed';
    const part = withMetadata<CallPart>(
      { type: 'tool-call', toolCallId, toolName: name, input },
      providerMetadata ?? this.#callMetadata.get(given),
    );
    this.#parts.push(part);
    if (providerExecuted) return void (part.providerExecuted = true);
    this.#callIds.add(toolCallId);
    if (malformed) this.malformed = { ...this.malformed, [toolCallId]: malformed };
    this.#sink?.call(part, malformed);
  }

  #end({ unified, raw }: { unified: string; raw: string | undefined }): void {
    if (unified === 'content-filter') {
      this.failure ??= {
        kind: 'final',
        message: `The model refused, or a content filter stopped it (${raw ?? unified}).`,
      };
    } else if (
      unified === 'error' ||
      unified === 'interrupted' ||
      (unified === 'other' && !this.hasCalls && (!raw || !this.content(true).length))
    ) {
      this.failure ??= { kind: 'retry', message: `The reply broke off (${raw ?? unified}).` };
    } else this.finish = unified === 'length' || raw === 'pause_turn' ? 'cut' : 'done';
  }
}

function withMetadata<Part extends ReplyPart>(part: Part, metadata: SharedV4ProviderMetadata | undefined): Part {
  if (metadata) part.providerOptions = toJson(metadata);
  return part;
}

const MAX_DEPTH = 200;

function readArguments(text: string): { input: JsonObject; malformed?: string } {
  try {
    const input = text.trim() ? parseJson(text) : {};
    if (!isRecord(input)) return { input: {}, malformed: 'The arguments are not a JSON object.' };
    if (text.length > MAX_DEPTH && deeperThan(input, MAX_DEPTH))
      return { input: {}, malformed: `The arguments nest over ${MAX_DEPTH} levels.` };
    return { input };
  } catch (error) {
    return { input: {}, malformed: `The arguments are not valid JSON (${messageOf(error)}).` };
  }
}

const deeperThan = (value: unknown, levels: number): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (levels === 0 || Object.values(value).some((inner) => deeperThan(inner, levels - 1)));
