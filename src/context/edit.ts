import { toJson } from '../common/json.js';
import { checkOptions, shapes } from '../common/shape.js';
import type { ContextEdit } from '../session/entries.js';

const type = shapes.oneOf('prune', 'summary', 'strip');
const SHAPES = {
  prune: shapes.object({ type, before: shapes.amount, keep: shapes.list(shapes.string) }, 'before'),
  summary: shapes.object({ type, before: shapes.amount, text: shapes.string }, 'before', 'text'),
  strip: shapes.object({ type, parts: shapes.oneOf('reasoning', 'files') }, 'parts'),
};

/** A strategy's edit, fit for the log. An entry is for good, so a bad one would spoil every later request. */
export function checkedEdit(edit: ContextEdit): ContextEdit {
  const path = 'contextStrategy.edit()';
  checkOptions(edit.type, type, `${path}.type`);
  checkOptions(edit, SHAPES[edit.type], path);
  // JSON can't hold `Infinity`, which is a fair way to say "everything".
  if (edit.type === 'strip') return toJson(edit);
  const before = Math.min(edit.before, Number.MAX_SAFE_INTEGER);
  return toJson(edit.type === 'summary' ? { ...edit, before, text: edit.text.toWellFormed() } : { ...edit, before });
}
