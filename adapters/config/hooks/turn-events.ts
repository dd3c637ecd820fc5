import type { Hooks, Scope } from 'turnkeep';
import type { Reply } from './reply.js';
import { haltIfAsked, joined, type HookRunner } from './runner.js';

const noteOf = (replies: Reply[]) => joined(replies.flatMap(({ text, context }) => [text, context]));

/** The events of sessions, inputs and turns. In a child session, they are those of a sub-agent. */
export function turnEvents(runner: HookRunner, warnings: string[]): Hooks {
  async function subagent(event: 'SubagentStart' | 'SubagentStop', scope: Scope, fields?: object) {
    if (!runner.of(event).length) return [];
    const role = await roleOf(scope);
    return runner.all(event, role, scope, { agent_type: role, ...fields });
  }

  const afterTurn: Hooks['afterTurn'] = async (scope) => {
    if (scope.outcome.status !== 'failed' || scope.session.parentId) return;
    const { code, message } = scope.outcome.error;
    await runner.all('StopFailure', code, scope, { error: code, error_details: message });
  };

  return {
    async onSessionStart(scope) {
      if (scope.session.parentId) return { note: noteOf(await subagent('SubagentStart', scope)) };
      for (const warning of warnings) scope.warn(warning);
      return { note: noteOf(await runner.all('SessionStart', 'startup', scope, { source: 'startup' })) };
    },

    async onInput(scope) {
      if (scope.session.parentId) return undefined;
      const replies = await Promise.all(
        runner.of('UserPromptSubmit').map((handler) => runner.run(handler, scope, { prompt: scope.text })),
      );
      const refusal = replies.find(({ verdict, halt }) => verdict === 'block' || halt);
      return refusal ? { deny: refusal.halt ?? refusal.reason ?? 'A hook blocked it.' } : { note: noteOf(replies) };
    },

    async beforeStep(scope) {
      const { state, summaries } = scope;
      const notes = [...(state.get<string[]>('notes') ?? [])];
      if (notes.length) state.delete('notes');
      if (summaries > (state.get<number>('summaries seen by hooks') ?? 0)) {
        state.set('summaries seen by hooks', summaries);
        const trigger = state.get<string>('trigger') ?? 'auto';
        await runner.all('PostCompact', trigger, scope, { trigger });
        if (!scope.session.parentId)
          notes.push(noteOf(await runner.all('SessionStart', 'compact', scope, { source: 'compact' })));
      }
      const note = joined(notes);
      return note ? { note } : undefined;
    },

    async beforeStop(scope) {
      const fields = { stop_hook_active: scope.continuations > 0, last_assistant_message: scope.text };
      const replies = await (scope.session.parentId
        ? subagent('SubagentStop', scope, fields)
        : runner.all('Stop', '', scope, fields));
      const objections = replies.filter(({ verdict }) => verdict === 'block');
      if (!objections.length || replies.some(({ halt }) => halt)) return undefined;
      return {
        continue: joined(objections.map(({ reason }) => reason)) || 'A hook says that the work is not finished.',
      };
    },

    async beforeCompaction(scope) {
      const trigger = scope.reason === 'manual' ? 'manual' : 'auto';
      scope.state.set('trigger', trigger);
      const replies = await runner.all('PreCompact', trigger, scope, { trigger, custom_instructions: '' });
      if (replies.some(({ verdict }) => verdict === 'block')) scope.warn("A PreCompact hook can't block a summary.");
      await haltIfAsked(scope, replies);
      const instructions = noteOf(replies);
      return instructions ? { instructions } : undefined;
    },

    ...(runner.of('StopFailure').length && { afterTurn }),
  };
}

async function roleOf({ self }: Scope): Promise<string> {
  for await (const entry of self.entries())
    if (entry.type === 'session.created') return entry.lineage?.agents.at(-1)?.role ?? 'general';
  return 'general';
}
