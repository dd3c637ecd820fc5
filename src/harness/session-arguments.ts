import { checkOptions, nameShape, shapes, type Shape } from '../common/shape.js';
import { rulesShape } from '../permissions/rule-policy.js';
import { actorShape, answerShape } from '../tools/answers.js';
import { schemaShape } from '../tools/tool.js';
import { limitsShape } from './options.js';

const { object, count } = shapes;

export const signalShape: Shape = { accepts: (value) => value instanceof AbortSignal, title: 'an AbortSignal' };

const ARGUMENTS = {
  submit: object({
    id: nameShape,
    whenBusy: shapes.oneOf('queue', 'steer', 'interrupt', 'reject'),
    actor: actorShape,
    output: schemaShape,
    limits: limitsShape,
    ifRevision: shapes.amount,
  }),
  call: object({ tool: nameShape, resultTokens: count }, 'tool'),
  respond: object({ requestId: nameShape, answer: answerShape }, 'requestId', 'answer'),
  result: object({ commandId: nameShape, signal: signalShape }, 'commandId'),
  cancel: object({ turnId: nameShape }),
  append: object({ id: nameShape }),
  items: object({ before: count, steps: { ...count, maximum: 1000, title: 'a whole number from 1 to 1000' } }),
  fork: object({ id: nameShape, afterTurn: nameShape }),
  rewind: object({ beforeTurn: nameShape }, 'beforeTurn'),
  setMode: object({ mode: rulesShape.properties!.mode!, actor: actorShape }, 'mode'),
};

/** Throws `invalid_options` unless these are valid arguments of a session's method. */
export const check = (method: keyof typeof ARGUMENTS, given: unknown): void =>
  checkOptions(given, ARGUMENTS[method], method);
