import type { CallStatus, LimitName } from 'turnkeep';
import { brief, fitted, outputLines, plural, visible, type Paint, type Style } from './text.js';

/** The input field that says the most, for the built-in tools and those like them. */
const SUBJECTS = ['command', 'pattern', 'path', 'url', 'task', 'question', 'query', 'name'];
/** Tools whose output is for the model, and of which a person only needs the size. */
const BULKY = new Set(['read_file', 'list_dir', 'grep', 'fetch_url', 'load_skill']);
const OUTPUT_LINES = 4;

const MARKS: Record<CallStatus | 'running' | 'waiting', [Style, string]> = {
  ok: ['green', '✓'],
  error: ['red', '✗'],
  denied: ['yellow', '⊘'],
  cancelled: ['yellow', '⊘'],
  unknown: ['red', '?'],
  running: ['dim', '…'],
  waiting: ['yellow', '…'],
};

const LIMITS: Record<LimitName, string> = {
  steps: 'it reached its limit of steps',
  tokens: 'it reached its limit of tokens',
  cost: 'it reached its limit of cost',
  time: 'it ran out of time',
  output: "the model's reply was too long",
  loop: 'the model kept repeating itself',
};

export interface ShownCall {
  tool: string;
  input?: unknown;
  status: keyof typeof MARKS;
  output?: string;
}

export function subjectOf(input: unknown = {}): string {
  const fields = Object(input) as Record<string, unknown>;
  const subject = SUBJECTS.map((name) => fields[name]).find((value) => typeof value === 'string');
  return subject ?? (Object.keys(fields).length ? JSON.stringify(input) : '');
}

/** A call in one line, and the start of its result under it. */
export function callLines({ tool, input, status, output = '' }: ShownCall, paint: Paint, width: number): string[] {
  const name = brief(tool, 64);
  const todos = status === 'ok' && tool === 'todo_write' ? todoLines(input, paint, width) : undefined;
  const { printed, failure } = tool === 'run_shell' && status === 'ok' ? commandResult(output) : { printed: output };
  const lines = printed.trim() ? outputLines(printed) : [];
  const sized = status === 'ok' && BULKY.has(tool);
  const note = sized ? ` ${plural(lines.length, 'line')}` : failure ? ` ${failure}` : '';
  const subject = todos ? '' : brief(subjectOf(input), Math.max(10, width - name.length - note.length - 4));
  const mark = paint(...MARKS[failure ? 'error' : status]);
  const head = `${mark} ${paint('bold', name)} ${subject}`.trimEnd() + paint(failure ? 'red' : 'dim', note);
  // What follows a refusal is advice to the model.
  const shown = sized ? [] : status === 'denied' ? lines.slice(0, 1).map((line) => line.split(/(?<=\.) /)[0]!) : lines;
  const excerpt = firstOf(shown, OUTPUT_LINES).map((line) =>
    paint('dim', `  ${fitted(line.replaceAll('\t', '  '), width - 3)}`),
  );
  return [head, ...(todos ?? excerpt)];
}

/** A command that fails is still a call that worked, and says so only in its last line, which an excerpt would lose. */
function commandResult(output: string): { printed: string; failure?: string } {
  const ending = /(?:^|\n)\[(?:No output\. )?(Exit code \d+|Ended by SIG\w+)\.\]$/.exec(output);
  const lines = output.slice(0, ending?.index).split(/\r?\n/);
  // A progress bar redraws its line after a carriage return.
  const printed = lines.map((line) => line.split('\r').findLast(Boolean) ?? '').join('\n');
  return { printed, failure: ending && ending[1] !== 'Exit code 0' ? `(${ending[1]})` : undefined };
}

function todoLines(input: unknown, paint: Paint, width: number): string[] | undefined {
  const { todos } = Object(input) as { todos?: { content?: unknown; status?: unknown }[] };
  if (!Array.isArray(todos)) return undefined;
  return todos.map((todo) => {
    const text = brief(String(todo?.content), width - 5);
    if (todo?.status === 'completed') return paint('dim', `  ☑ ${text}`);
    return todo?.status === 'in_progress' ? paint('cyan', `  ▸ ${text}`) : `  ☐ ${text}`;
  });
}

export const firstOf = (lines: string[], most: number): string[] =>
  lines.length > most + 1 ? [...lines.slice(0, most), `… ${lines.length - most} more lines`] : lines;

/** Colours one line of a unified diff. */
export const diffLine = (line: string, paint: Paint): string =>
  line[0] === '+' ? paint('green', line) : line[0] === '-' ? paint('red', line) : paint('dim', line);

/** Why a turn didn't complete. */
export function endingText({
  status,
  limit,
  error,
}: {
  status: string;
  limit?: LimitName;
  error?: { message: string };
}): string | undefined {
  if (error) return `Failed: ${visible(error.message)}`;
  if (limit) return `Stopped: ${LIMITS[limit]}.`;
  return status === 'cancelled' ? 'Cancelled.' : undefined;
}
