import { defineTool, type PermissionMode, type Tool } from 'turnkeep';
import { z } from 'zod';

/** An item of a session's to-do list. */
export interface Todo {
  content: string;
  status: 'pending' | 'in_progress' | 'completed';
}

const MARKS = { pending: '[ ]', in_progress: '[>]', completed: '[x]' };

export const listTodos = (todos: Todo[]): string =>
  todos.map(({ content, status }) => `${MARKS[status]} ${content}`).join('\n');

export const todoWrite: Tool = defineTool({
  description:
    'Replaces your to-do list, which the user sees and which outlasts any summary of the conversation. Use it for work of three or more steps, and not for a quick answer. Give the whole list each time. Mark an item completed only when it really is.',
  inputSchema: z.object({
    todos: z
      .array(z.object({ content: z.string().min(1).max(500), status: z.enum(['pending', 'in_progress', 'completed']) }))
      .max(100),
  }),
  effect: 'idempotent',
  internal: true,
  execute({ todos }, { state }) {
    state.set('todos', todos);
    return `Saved: ${todos.filter(({ status }) => status !== 'completed').length} of ${todos.length} open.`;
  },
});

export const askUser: Tool = defineTool({
  description:
    "Asks the user one question, and waits for the answer, which may take long. Use it when you can't go on without a decision or a fact that only they have. Don't ask what you can look up, and don't ask for permission to use a tool.",
  inputSchema: z.object({
    question: z.string().min(1).max(4000),
    options: z
      .array(z.string().min(1).max(200))
      .max(10)
      .optional()
      .describe('Answers to offer. The user may give another.'),
  }),
  effect: 'idempotent',
  internal: true,
  keepResults: true,
  async execute({ question }, { wait }) {
    const { value, reason } = await wait('answer', { reason: question });
    if (value === undefined)
      return `The user gave no answer.${reason ? ` ${reason}` : ''} Go on with your best judgement and say what you assumed, or stop.`;
    return `The user answered: ${typeof value === 'string' ? value : JSON.stringify(value)}`;
  },
});

export const submitPlan = (modeAfter: PermissionMode): Tool =>
  defineTool({
    description:
      'Only in plan mode: puts your plan to the user. If they approve it, plan mode ends and you carry it out. Call it once you have read enough to say what you will change and how you will check it.',
    inputSchema: z.object({ plan: z.string().min(1).max(20_000).describe('In Markdown.') }),
    effect: 'idempotent',
    internal: true,
    async execute({ plan }, { wait, mode, state, self, idempotencyKey }) {
      // Only the first entry checks the mode: by the time of the answer, or after a crash, it may have switched.
      if (state.get('proposal') !== idempotencyKey) {
        if (mode !== 'plan') throw new Error('this session is not in plan mode. Just do the work.');
        state.set('proposal', idempotencyKey);
        await state.save();
      }
      const { approve, reason, actor } = await wait('plan', {
        kind: 'approval',
        reason: 'Approving this plan ends plan mode.',
      });
      if (!approve)
        return `The user did not approve the plan.${reason ? ` Their reason: ${reason}` : ''}\n${mode === 'plan' ? 'You are still in plan mode. ' : ''}Revise the plan, or ask what they want.`;
      // A list that was finished before this plan would make the plan look finished too.
      if (state.get<Todo[]>('todos')?.every(({ status }) => status === 'completed')) state.delete('todos');
      state.set('plan', plan);
      await state.save();
      if (mode === 'plan') await self.setMode(modeAfter, { actor });
      return `The user approved the plan${reason ? `, and said: ${reason}` : '.'}\nPlan mode has ended. Carry the plan out.`;
    },
  });
