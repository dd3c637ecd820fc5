import type { Awaitable, ChildAgent, Effect, Json, Schema } from '../core.js';

/** One agent of a workflow: a child session that remembers its earlier asks, and takes them in order. */
export interface WorkflowAgent {
  ask(prompt: string): Promise<string>;
  /** The answer fits the schema, and is JSON. */
  ask<T>(prompt: string, schema: Schema<T>): Promise<T>;
}

export interface StepOptions {
  /** A `write`, the default, that a crash interrupts is not run again: it throws instead. */
  effect?: Effect;
}

/**
 * What a workflow does its work with. On resume the workflow runs again from the top, and whatever has settled gives
 * its recorded result. So anything else that varies or has an effect, such as the clock, belongs in a `step`.
 */
export interface WorkflowApi<Args = unknown> {
  args: Args;
  /** The same name gives the same agent. Different agents work in parallel. */
  agent(name: string, options?: ChildAgent): WorkflowAgent;
  /** Calls one of the harness's tools, through the pipeline. It throws unless the call ends as `ok`. */
  tool<T = Json>(name: string, input?: object): Promise<T>;
  /** Runs the host's own code once, and records its result as JSON. */
  step<T>(
    name: string,
    run: (step: { idempotencyKey: string; signal: AbortSignal }) => Awaitable<T>,
    options?: StepOptions,
  ): Promise<T>;
}

/** A workflow in the host's own code. */
export interface Workflow<Args = unknown, Value = unknown> {
  /** Stored with each run, so keep it stable. Up to 50 letters, digits, `_` or `-`. */
  name: string;
  args?: Schema<Args>;
  run(api: WorkflowApi<Args>): Promise<Value>;
}

export interface Diagnostic {
  /** From 1. */
  line: number;
  message: string;
}

/** A place in a script that asks an agent or calls a tool. */
export interface FlowNode {
  id: string;
  kind: 'ask' | 'tool';
  /** The agent's or the tool's name, or the expression that gives it. */
  label: string;
  line: number;
  /** Whether it is in a loop or a callback, and so may run many times. */
  repeats: boolean;
}

/** Which nodes wait for which. Edges also name `start` and `end`. */
export interface FlowGraph {
  nodes: FlowNode[];
  edges: [from: string, to: string][];
}

export interface ScriptCheck {
  diagnostics: Diagnostic[];
  graph: FlowGraph;
  mermaid: string;
}

/** Caps on a script's own computing. Time spent waiting for agents doesn't count. */
export interface ScriptLimits {
  /** Default: 5,000. */
  cpuMs?: number;
  /** Default: 64. */
  memoryMb?: number;
}
