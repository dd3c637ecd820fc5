import {
  checkOptions,
  createHarness,
  HarnessError,
  shapes,
  type Actor,
  type Answer,
  type CallStatus,
  type HarnessOptions,
  type PendingRequest,
  type PermissionRules,
  type Plugin,
  type Tools,
} from 'turnkeep';
import { fakeModel } from './fake-model.js';

export interface TestToolOptions<Context = unknown> {
  /** Which of a plugin's tools to call, or the name that rules know a single tool by. Default: the one that they name. */
  tool?: string;
  actor?: Actor;
  context?: Context;
  permissions?: HarnessOptions<Context>['permissions'];
  /** For the call's requests, in order. Approvals beyond them are granted, and questions declined. */
  answers?: Answer[];
}

export interface TestToolResult {
  status: CallStatus;
  /** What the tool returned, as JSON. Absent unless the status is `ok`. */
  output: unknown;
  /** What the model would read. */
  modelText: string;
  /** The approvals and questions that came up. */
  asked: PendingRequest[];
}

const { any, boolean, string } = shapes;
const answerShape = shapes.object({ approve: boolean, reason: string, remember: boolean, value: any, actor: any });
const optionsShape = shapes.object({
  tool: string,
  actor: any,
  context: any,
  permissions: any,
  answers: shapes.list(answerShape),
});

/** Runs one call through the real pipeline: validation, hooks, rules, deadline and bounds. */
export async function testTool<Context = unknown>(
  subject: Tools<Context>[string] | Plugin<Context>,
  input: object = {},
  options: TestToolOptions<Context> = {},
): Promise<TestToolResult> {
  checkOptions(options, optionsShape, 'testTool');
  const { actor, context, permissions } = options;
  const plugin = 'inputSchema' in subject ? undefined : subject;
  const name = plugin ? toolOf(plugin, options.tool) : (options.tool ?? nameInRules(permissions));
  const answers = [...(options.answers ?? [])];
  const asked: PendingRequest[] = [];
  let whole: unknown;
  const harness = createHarness<Context>({
    model: fakeModel([]),
    ...(plugin ? { plugins: [plugin] } : { tools: { [name]: subject } as Tools<Context> }),
    permissions,
    hooks: { afterTool: ({ status, output }) => void (whole = status === 'ok' ? output.value : undefined) },
    onApproval(request) {
      asked.push(request);
      const suits = request.kind === 'question' || answers[0]?.approve !== undefined;
      return (
        (suits && answers.shift()) ||
        (request.kind === 'approval' ? { approve: true } : { approve: false, reason: 'The test gave no answer.' })
      );
    },
  });
  try {
    const { callStatus = 'cancelled', text } = await (
      await harness.session('test', { context }).call(name, input, { actor })
    ).result();
    return { status: callStatus, output: whole, modelText: text, asked };
  } finally {
    await harness.close();
  }
}

/** The tools of a plugin that makes them for each session aren't known beforehand. */
function toolOf<Context>({ name, tools = {} }: Plugin<Context>, chosen?: string): string {
  const names = Object.keys(typeof tools === 'function' ? {} : typeof tools.list === 'function' ? tools.list() : tools);
  if (chosen === undefined ? names.length === 1 : typeof tools === 'function' || names.includes(chosen))
    return chosen ?? names[0]!;
  throw new HarnessError(
    'invalid_options',
    `${chosen === undefined ? `Say which tool of the plugin ${name} to test, with { tool }` : `The plugin ${name} has no tool named ${chosen}`}.${names.length ? ` It has: ${names.join(', ')}.` : ''}`,
  );
}

/** Rules that come with a single tool are about that tool, whatever they call it. */
function nameInRules(permissions: object = {}): string {
  const { allow = [], ask = [], deny = [] } = permissions as PermissionRules;
  const names = new Set(
    [...allow, ...ask, ...deny].map((rule) => (typeof rule === 'string' ? rule : rule.match).split('(')[0]!.trim()),
  );
  return names.size === 1 ? [...names][0]!.replaceAll('*', 'tool') : 'tool';
}
