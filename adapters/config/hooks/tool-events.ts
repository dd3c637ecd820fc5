import { isDeepStrictEqual } from 'node:util';
import type { Hooks, JsonObject } from 'turnkeep';
import type { HookEvent } from './declaration.js';
import { fromForeignInput, namesOf, toForeignInput, toForeignResponse } from './foreign-call.js';
import { haltIfAsked, joined, type HookRunner } from './runner.js';

const BLOCKED = 'A hook blocked this call.';

/** The events of a call: before it, when it asks, and after it. */
export function toolEvents(runner: HookRunner): Hooks {
  /** Each hook knows the call by the first of its names that the hook's matcher fits. */
  async function matching(event: HookEvent, tool: string, input: JsonObject) {
    const names = await namesOf(tool, input);
    return runner.of(event).flatMap((handler) => {
      const name = names.find((each) => handler.matches(each));
      if (name === undefined) return [];
      const fields = (now = input) => ({ tool_name: name, tool_input: toForeignInput(tool, name, now, runner.cwd) });
      return [{ handler, name, fields }];
    });
  }

  const beforeTool: Hooks['beforeTool'] = async (scope) => {
    const { tool, callId, state } = scope;
    const guards = await matching('PreToolUse', tool, scope.input);
    let { input } = scope;
    let ask: string | undefined;
    // The guards that came before a rewrite judge the final input as well.
    for (let pass = 0, lastRewrite = 0; pass < guards.length + lastRewrite; pass++) {
      const { handler, name, fields } = guards[pass % guards.length]!;
      if (handler.obstacle) ask ??= `A hook that guards this call can't run: ${handler.obstacle}.`;
      const reply = await runner.run(handler, scope, { ...fields(input), tool_use_id: callId });
      await haltIfAsked(scope, [reply]);
      if (reply.halt || reply.verdict === 'block') return { deny: reply.halt ?? reply.reason ?? BLOCKED };
      if (reply.verdict === 'ask') ask = reply.reason ?? 'A hook asks for approval of this call.';
      if (pass >= guards.length) continue;
      if (reply.verdict === 'allow' && !state.get('told of allow')) {
        state.set('told of allow', true);
        scope.warn(
          'A PreToolUse hook said "allow", which skips no approval. Use an allow rule or a PermissionRequest hook.',
        );
      }
      if (reply.context) state.update<string[]>('notes', (notes = []) => [...notes, reply.context!]);
      if (reply.input) [input, lastRewrite] = [fromForeignInput(tool, name, reply.input), pass];
    }
    const rewritten = input === scope.input ? undefined : { input };
    return ask === undefined ? rewritten : { ...rewritten, ask };
  };

  const onRequest: Hooks['onRequest'] = async (scope) => {
    const { kind, tool, reason } = scope.request;
    const input = (scope.request.input ?? {}) as JsonObject;
    const judges = kind === 'approval' ? await matching('PermissionRequest', tool, input) : [];
    const replies = await Promise.all(
      judges.map(async ({ handler, fields }) => {
        const reply = await runner
          .run(handler, scope, fields())
          .catch((error: Error) => ({ verdict: 'block' as const, reason: error.message, input: undefined }));
        if (!reply.input || reply.verdict === 'block' || isDeepStrictEqual(reply.input, fields().tool_input))
          return reply;
        scope.warn("A PermissionRequest hook can't change a call, so a person is asked. Change it in PreToolUse.");
        return { verdict: 'ask' as const, reason: undefined };
      }),
    );
    await haltIfAsked(scope, replies);
    const said = (verdict: string) => replies.find((reply) => reply.verdict === verdict);
    const actor = { id: 'PermissionRequest hook' };
    if (said('block')) return { approve: false, reason: said('block')!.reason ?? BLOCKED, actor };
    if (said('allow') && !said('ask')) return { approve: true, actor };
    const type = kind === 'approval' ? 'permission_prompt' : 'elicitation_dialog';
    const message = reason ?? `${tool} waits for ${kind === 'approval' ? 'approval' : 'an answer'}.`;
    await runner.all('Notification', type, scope, { notification_type: type, message });
    return undefined;
  };

  const afterTool: Hooks['afterTool'] = async (scope) => {
    const { tool, input, status, callId } = scope;
    let { text } = scope;
    let output: unknown;
    const notes: (string | undefined)[] = [];
    const event = status === 'ok' ? 'PostToolUse' : 'PostToolUseFailure';
    for (const { handler, name, fields } of await matching(event, tool, input)) {
      const call = { ...fields(), tool_use_id: callId };
      const isJson = scope.output.type === 'json' && output === undefined;
      const result =
        status === 'ok'
          ? { tool_response: isJson ? scope.output.value : toForeignResponse(name, call.tool_input, text) }
          : { error: text, is_interrupt: status === 'cancelled' };
      const reply = await runner.attempt(handler, scope, { ...call, ...result });
      await haltIfAsked(scope, [reply]);
      notes.push(
        reply.verdict === 'block' ? (reply.reason ?? 'A hook objected to this result.') : undefined,
        reply.context,
      );
      if (reply.output === undefined) continue;
      output = reply.output;
      text = typeof output === 'string' ? output : JSON.stringify(output);
    }
    return { output, note: joined(notes) };
  };

  return {
    ...(runner.of('PreToolUse').length && { beforeTool }),
    ...(runner.of('PermissionRequest', 'Notification').length && { onRequest }),
    ...(runner.of('PostToolUse', 'PostToolUseFailure').length && { afterTool }),
  };
}
