import type { LanguageModel } from 'ai';
import type { Awaitable } from '../common/json.js';
import type { ContextEdit } from '../session/entries.js';
import type { HistoryItem } from '../session/history.js';

/** What a model can hold, as far as is known. */
export interface ModelCapacity {
  /** From `modelInfo` or the catalogue. */
  window?: number;
  /** What the provider has stated in an overflow error. It outranks any other figure. */
  statedWindow?: number;
  /** The longest reply that the host asks for. */
  maxOutput?: number;
}

/** Sizes in tokens. */
export interface ContextBudget {
  window: number;
  /** No request larger than this is sent. */
  request: number;
  /** The most for one tool result. */
  result: number;
  /** The most for all results of one step. */
  step: number;
}

/** The next request, before it is sent. */
export interface ContextView {
  items: readonly HistoryItem[];
  /** The size of the whole request: the provider's last count, plus an estimate of what has changed. */
  tokens: number;
  /** Of those, the instructions and the tools. */
  fixedTokens: number;
  /** Multiplies an item's estimate into the provider's tokens. */
  scale: number;
  budget: ContextBudget;
  /** `overflow`: the provider has refused the request. `manual`: the host asks for a summary. */
  reason: 'budget' | 'overflow' | 'manual';
  /** The running turn. Its input survives any summary, word for word. */
  turnId?: string;
  /** Time since the last request. */
  idleMs: number;
  /** The tools whose results are not to be pruned. */
  keepResults: string[];
  /** Says that a summary is being written. Runs the `beforeCompaction` hooks, and gives what they ask of it. */
  beginSummary(): Promise<string[]>;
  /** Gives the session's model, or another, for work on the side. Its usage counts against the turn. */
  useModel(model?: LanguageModel): Promise<SideModel>;
}

/** A model to ask outside the conversation. */
export interface SideModel {
  window?: number;
  /** One request with retries. `complete` is false if the output limit cut the text. */
  generate(request: {
    instructions: string;
    prompt: string;
    maxOutputTokens?: number;
  }): Promise<{ text: string; complete: boolean }>;
}

/**
 * Keeps requests within the model's window. A strategy only proposes edits. The harness logs them and applies them
 * between steps, so every request stays valid, and the same after a restart.
 */
export interface ContextStrategy {
  budget(model: ModelCapacity): ContextBudget;
  /** Called before each request, and again after each edit that it returns, three times at most. */
  edit(view: ContextView): Awaitable<ContextEdit | undefined>;
}
