import { checkOptions, clipMiddle, shapes, type Json, type JsonObject } from 'turnkeep';
import type { Exit } from './hook-process.js';

/** What a hook said, whichever of the protocol's ways it chose. */
export interface Reply {
  verdict?: 'allow' | 'ask' | 'block';
  reason?: string;
  /** Output that is no JSON. */
  text?: string;
  context?: string;
  input?: JsonObject;
  output?: Json;
  /** For the person, and not for the model. */
  message?: string;
  /** Set if the turn must end: the reason. */
  halt?: string;
}

const VERDICTS = { allow: 'allow', approve: 'allow', ask: 'ask', defer: 'ask', deny: 'block', block: 'block' } as const;
type Word = keyof typeof VERDICTS;

interface Decided {
  behavior?: Word;
  message?: string;
  interrupt?: boolean;
  updatedInput?: JsonObject;
}

interface Output {
  continue?: boolean;
  stopReason?: string;
  systemMessage?: string;
  decision?: Word | Decided;
  reason?: string;
  permissionDecision?: Word;
  permissionDecisionReason?: string;
  additionalContext?: string;
  updatedInput?: JsonObject;
  updatedToolOutput?: Json;
  updatedMCPToolOutput?: Json;
  hookSpecificOutput?: Output;
}

const MAX_TEXT_TOKENS = 8000;
const open = (properties: Parameters<typeof shapes.object>[0]) => ({
  ...shapes.object(properties),
  additionalProperties: shapes.any,
});
const wordShape = shapes.oneOf(...Object.keys(VERDICTS));
const outputShape = open({
  continue: shapes.boolean,
  decision: { anyOf: [wordShape, open({ behavior: wordShape, message: shapes.string })], title: wordShape.title },
  permissionDecision: wordShape,
  updatedInput: open({}),
  hookSpecificOutput: open({}),
  ...Object.fromEntries(
    ['stopReason', 'systemMessage', 'reason', 'permissionDecisionReason', 'additionalContext'].map((key) => [
      key,
      shapes.string,
    ]),
  ),
});

const clip = (text: string | undefined) =>
  text ? clipMiddle(text, MAX_TEXT_TOKENS, () => '[Part is left out.]') : undefined;

/** Throws if the hook failed, or if its answer can't be understood. */
export function replyOf({ code, stdout, stderr }: Exit): Reply {
  if (code === 2) return { verdict: 'block', reason: clip(stderr || stdout) };
  if (code !== 0) throw new Error(`it exited with code ${code}${stderr && `: ${stderr.slice(-1000)}`}`);
  // A decision that follows a line of logging must not pass for plain text.
  if (!stdout.startsWith('{') && !/"(hookSpecificOutput|permissionDecision|decision)"\s*:/.test(stdout))
    return { text: clip(stdout) };
  const outer = JSON.parse(stdout, (key, value: unknown) =>
    value === null && key in outputShape.properties! ? undefined : value,
  ) as Output;
  checkOptions(outer, outputShape, 'output');
  const inner = outer.hookSpecificOutput ?? {};
  checkOptions(inner, outputShape, 'output.hookSpecificOutput');
  const said = { ...outer, ...inner };
  const decided = typeof said.decision === 'object' ? said.decision : {};
  const verdicts = [outer, inner]
    .flatMap(({ decision, permissionDecision }) => [
      typeof decision === 'object' ? decision.behavior : decision,
      permissionDecision,
    ])
    .map((word) => word && VERDICTS[word]);
  const reason = clip(said.permissionDecisionReason ?? decided.message ?? said.reason);
  return {
    verdict: (['block', 'ask', 'allow'] as const).find((verdict) => verdicts.includes(verdict)),
    reason,
    context: clip(said.additionalContext),
    input: said.updatedInput ?? decided.updatedInput,
    output: said.updatedToolOutput ?? said.updatedMCPToolOutput,
    message: clip(said.systemMessage),
    halt:
      said.continue === false || decided.interrupt
        ? (clip(said.stopReason) ?? reason ?? 'It gave no reason.')
        : undefined,
  };
}
