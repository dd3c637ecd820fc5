import { checkOptions, clipMiddle, definePlugin, shapes, type Json, type Plugin, type Shape } from 'turnkeep';
import { askUser, listTodos, submitPlan, todoWrite, type Todo } from './tools.js';

export interface PlanningOptions {
  /** Asks the model to take stock after every so many steps. Default: never. */
  reflectEvery?: number;
  /** The mode that follows an approved plan. Default: `ask`. */
  afterPlan?: 'ask' | 'edit' | 'trust';
  /** With false, there is no `ask_user`, for agents that nobody attends. */
  askUser?: boolean;
}

/** The shape of {@link PlanningOptions}. */
export const planningShape: Shape = shapes.object({
  reflectEvery: shapes.count,
  afterPlan: shapes.oneOf('ask', 'edit', 'trust'),
  askUser: shapes.boolean,
});

const GUIDANCE =
  "If a task can't be done with what you have, stop and say why, and what would make it possible. That is a good outcome. Never fake a result, weaken a check, or claim what you haven't verified.";
const REFLECTION =
  'Take stock before you go on: what is the goal, what have you learnt, and is this approach working? Update your to-dos, change course, or stop and say what is in the way.';
const PLAN_MODE = 'Plan mode is on: you can read, but change nothing. Study the task, then call submit_plan.';

/** Adds `todo_write`, `ask_user` and `submit_plan`. The to-dos and the approved plan are in `view().plugins.planning`. */
export function planning(options: PlanningOptions = {}): Plugin {
  checkOptions(options, planningShape, 'planning');
  const { reflectEvery = Infinity, afterPlan = 'ask' } = options;
  const childTools = { todo_write: todoWrite, ...(options.askUser !== false && { ask_user: askUser }) };
  const rootTools = { ...childTools, submit_plan: submitPlan(afterPlan) };
  return definePlugin({
    name: 'planning',
    prompt: GUIDANCE,
    tools: ({ session }) => (session.parentId ? childTools : rootTools),
    view: (state) => ({ todos: state.get<Json>('todos') ?? [], plan: state.get('plan') }),
    hooks: {
      beforeStep({ state, step, summaries, mode, session, window }) {
        const notes: string[] = [];
        const summarised = summaries > (state.get<number>('summaries') ?? 0);
        if (summarised) {
          state.set('summaries', summaries);
          const [plan, todos] = [state.get<string>('plan'), state.get<Todo[]>('todos')];
          const finished = todos?.length && todos.every(({ status }) => status === 'completed');
          if (plan && !finished) notes.push(`The plan that the user approved:\n${clipMiddle(plan, window / 10)}`);
          if (todos?.length) notes.push(`Your to-do list:\n${clipMiddle(listTodos(todos), window / 10)}`);
        }
        const plans = mode === 'plan' && !session.parentId;
        if (plans !== (state.get<boolean>('plans') ?? false) || (plans && summarised)) {
          state.set('plans', plans);
          notes.push(plans ? PLAN_MODE : 'Plan mode is off.');
        }
        if (step > 0 && step % reflectEvery === 0) notes.push(REFLECTION);
        return notes.length ? { note: notes.join('\n\n') } : undefined;
      },
    },
  });
}
