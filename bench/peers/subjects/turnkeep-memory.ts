import { createHarness, defineTool, type SessionStore } from 'turnkeep';
import { languageModel } from '../model.ts';
import { INSTRUCTIONS, MAX_STEPS, type BenchTool, type Runner, type Setup, type Turn } from '../subject.ts';

const define = ({ description, parameters, readOnly, run }: BenchTool) =>
  defineTool({ description, inputSchema: parameters, effect: readOnly ? 'read' : 'write', execute: run });

// Defaults throughout, except that limits and the window are lifted: no subject may trim the history.
export async function open({ tools, baseURL }: Setup, store?: SessionStore): Promise<Runner> {
  const harness = createHarness({
    model: await languageModel(baseURL),
    instructions: INSTRUCTIONS,
    tools: Object.fromEntries(tools.map((tool) => [tool.name, define(tool)])),
    permissions: { allow: ['tool_*'] },
    limits: { steps: MAX_STEPS, tokens: 1e12 },
    contextStrategy: { window: 1e9 },
    concurrency: 1000,
    store,
  });

  async function turn({ session: name, text, id, onText }: Turn) {
    const session = harness.session(name);
    const stop = session.on('text.delta', (event) => onText(event.text));
    const result = await session.run(text, { id });
    stop();
    return result.text;
  }

  return { turn, recover: turn, close: () => harness.close() };
}
