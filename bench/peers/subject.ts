// What a file in subjects/ exports, and what it is given.

export const subjectNames = [
  'floor',
  'floor-sqlite',
  'turnkeep',
  'turnkeep-memory',
  'pi',
  'pi-durable',
  'langchain',
  'langchain-delta',
  'ai',
  'openai-agents',
  'mastra',
  'mastra-durable',
] as const;

export type SubjectName = (typeof subjectNames)[number];

export interface Subject {
  open(setup: Setup): Promise<Runner>;
  /** Set when listeners get merged deltas, so that their characters can be verified but not their number. */
  coalesces?: boolean;
}

export interface Setup {
  tools: BenchTool[];
  /** Where a durable subject keeps its files. */
  dir: string;
  /** The wire mock's address. Without one, the model is in the process. */
  baseURL?: string;
}

export interface BenchTool {
  name: string;
  description: string;
  readOnly: boolean;
  parameters: {
    type: 'object';
    properties: Record<string, { type: 'string' | 'number'; description?: string; enum?: string[] }>;
    required: string[];
    additionalProperties: false;
  };
  run(input: unknown): Promise<string>;
}

export interface Runner {
  /** Resolves to the final text. */
  turn(turn: Turn): Promise<string | undefined>;
  /** Finishes a turn that a killed process left. */
  recover?(turn: Turn): Promise<string | undefined>;
  close?(): unknown;
}

export interface Turn {
  session: string;
  text: string;
  /** The message's id, by which a subject may tell that it came twice. */
  id?: string;
  onText(text: string): void;
}

export const INSTRUCTIONS = 'Use the tools.';

/** More than any workload takes. */
export const MAX_STEPS = 10_000;

export const loadSubject = (name: string): Promise<Subject> => import(`./subjects/${name}.ts`);
