import { basename } from 'node:path';
import type { Answer, PendingRequest } from 'turnkeep';
import type { ConfigInspection } from 'turnkeep/config';
import type { Keyboard, NoAnswer } from './keyboard.js';
import { boxed, previewOf } from './preview.js';
import type { Screen } from './screen.js';
import { brief, exact } from './text.js';

export interface Terminal {
  screen: Screen;
  keyboard: Keyboard;
}

interface Field {
  type?: string;
  description?: string;
  enum?: unknown[];
  oneOf?: { const: unknown }[];
  anyOf?: { const: unknown }[];
  items?: Field;
}

const APPROVALS: [RegExp, Answer][] = [
  [/^y(es)?$/i, { approve: true }],
  [/^a(lways)?$/i, { approve: true, remember: true }],
  [/^no?$/i, { approve: false }],
];

/** Puts a request to the person. */
export function answerOf(request: PendingRequest, terminal: Terminal, root: string): Promise<Answer | NoAnswer> {
  terminal.screen.gap();
  return request.kind === 'approval' ? approval(request, terminal, root) : question(request, terminal);
}

async function approval(
  request: PendingRequest,
  { screen, keyboard }: Terminal,
  root: string,
): Promise<Answer | NoAnswer> {
  const { paint, width } = screen;
  const preview = await previewOf(request, root, paint, width);
  const tall = preview.length + 4 > (process.stdout.rows || 24);
  screen.lines([
    paint(['yellow', 'bold'], `Allow ${brief(exact(request.tool), 100)}?`),
    ...preview,
    ...(request.reason ? boxed(request.reason, width, (piece) => paint('yellow', piece)) : []),
    ...(tall ? [paint('yellow', `That is ${preview.length} lines. Scroll up to read them all.`)] : []),
    paint('dim', 'y yes · n no · a always, for this target and session · or say what to do'),
  ]);
  for (;;) {
    const line = await keyboard.ask(paint('yellow', 'allow? '));
    if (typeof line !== 'string') return line;
    const reason = line.trim();
    if (reason) return APPROVALS.find(([form]) => form.test(reason))?.[1] ?? { approve: false, reason };
  }
}

async function question({ input, reason }: PendingRequest, terminal: Terminal): Promise<Answer | NoAnswer> {
  const { paint, width } = terminal.screen;
  const { options, schema, server } = Object(input) as {
    options?: unknown;
    server?: string;
    schema?: { properties?: Record<string, Field> };
  };
  terminal.screen.lines([
    paint(['yellow', 'bold'], server ? `Question from ${brief(String(server), 60)}` : 'Question'),
    ...boxed(reason ?? JSON.stringify(input), width),
  ]);
  if (!schema?.properties) {
    const value = await choose(terminal, 'answer', options);
    return typeof value !== 'string' ? value : value ? { value } : { approve: false };
  }
  const form = new Map<string, unknown>();
  for (const [name, field] of Object.entries(schema.properties)) {
    terminal.screen.gap();
    if (field.description) terminal.screen.lines(boxed(field.description, width));
    const text = await choose(terminal, brief(name, 40), optionsOf(field));
    if (typeof text !== 'string') return text;
    if (text) form.set(name, typed(text, field));
  }
  return { value: Object.fromEntries(form) };
}

function optionsOf(field: Field): unknown[] | undefined {
  if (field.type === 'boolean') return ['yes', 'no'];
  return field.items ? optionsOf(field.items) : (field.enum ?? (field.oneOf ?? field.anyOf)?.map((one) => one.const));
}

function typed(text: string, field: Field): unknown {
  const { type } = field;
  if (type === 'boolean') return /^(y|yes|true)$/i.test(text);
  if (type === 'array') return text.split(/\s*,\s*/).map((item) => optionsOf(field)?.[Number(item) - 1] ?? item);
  return (type === 'number' || type === 'integer') && Number.isFinite(Number(text)) ? Number(text) : text;
}

/** An option by its number, or any other text. */
async function choose({ screen, keyboard }: Terminal, label: string, given: unknown): Promise<string | NoAnswer> {
  const options = Array.isArray(given) ? given.map(String) : [];
  screen.lines(options.flatMap((option, index) => boxed(`${index + 1}. ${option}`, screen.width)));
  const line = await keyboard.ask(screen.paint('yellow', `${label}: `));
  return typeof line === 'string' ? (options[Number(line) - 1] ?? line.trim()) : line;
}

/** Shows all that trusting a config file would switch on. */
export async function askTrust(
  { screen, keyboard }: Terminal,
  inspection: ConfigInspection,
  changed: boolean,
): Promise<boolean | NoAnswer> {
  const { path, needsTrust, variables, plugins } = inspection;
  const { paint, width } = screen;
  const { stringify } = await import('yaml');
  const show = (value: unknown) => boxed(stringify(value, { lineWidth: 0 }).trimEnd(), width);
  screen.gap();
  screen.lines([
    paint(
      ['yellow', 'bold'],
      changed
        ? `${basename(path)} or its plugins have changed since you trusted them.`
        : `This folder has a ${basename(path)}.`,
    ),
    'Once trusted, it can start programs, allow tools and redirect the conversation:',
    ...show(needsTrust),
    ...plugins.flatMap(({ name, hooks, servers }) => show({ [`plugin ${name}`]: { hooks, servers } })),
    ...(variables.length ? show({ 'variables that it reads': variables }) : []),
    paint('dim', 'Without trust, only its restrictions apply.'),
  ]);
  const line = await keyboard.ask(paint('yellow', 'Trust it? (y/N) '));
  return typeof line === 'string' ? /^y(es)?$/i.test(line.trim()) : line;
}
