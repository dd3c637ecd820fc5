import { resolve } from 'node:path';
import type { Json, JsonObject } from 'turnkeep';

/** Claude Code's name for each input field that it names otherwise. */
const FOREIGN_FIELDS: Record<string, Record<string, string> | undefined> = {
  read_file: { path: 'file_path' },
  write_file: { path: 'file_path' },
  edit_file: { path: 'file_path', oldText: 'old_string', newText: 'new_string', replaceAll: 'replace_all' },
  run_shell: { timeoutMs: 'timeout', background: 'run_in_background' },
  run_agent: { role: 'subagent_type', task: 'prompt', background: 'run_in_background' },
  load_skill: { name: 'skill' },
};

/** The names that a call goes by: Claude Code's, the closest first, and then its own. */
export async function namesOf(tool: string, input: JsonObject): Promise<string[]> {
  const { FOREIGN_TOOL_NAMES } = await import('turnkeep/agents');
  const foreign = Object.keys(FOREIGN_TOOL_NAMES).filter((name) => FOREIGN_TOOL_NAMES[name] === tool);
  return [...(tool === 'list_dir' && !input.pattern ? foreign.reverse() : foreign), tool];
}

/** A call's input as a script that knows the tool as `name` expects it. */
export function toForeignInput(tool: string, name: string, input: JsonObject, cwd: string): JsonObject {
  if (name === tool) return input;
  const absolute = typeof input.path === 'string' ? { ...input, path: resolve(cwd, input.path) } : input;
  const foreign = renamed(absolute, FOREIGN_FIELDS[tool]);
  if (name !== 'MultiEdit') return foreign;
  const { file_path = null, ...edit } = foreign;
  return { file_path, edits: [edit] };
}

/** The reverse of {@link toForeignInput}. Absolute paths stay, since the tools take them. */
export function fromForeignInput(tool: string, name: string, input: JsonObject): JsonObject {
  if (name === tool) return input;
  const own = Object.fromEntries(Object.entries(FOREIGN_FIELDS[tool] ?? {}).map(([ours, theirs]) => [theirs, ours]));
  if (name !== 'MultiEdit') return renamed(input, own);
  const { edits, ...rest } = input;
  if (!Array.isArray(edits) || edits.length !== 1) throw new Error('updatedInput.edits must hold exactly one edit');
  return renamed({ ...rest, ...(edits[0] as JsonObject) }, own);
}

/** A result, with the fields that scripts read from that tool's. */
export function toForeignResponse(name: string, input: JsonObject, text: string): Json {
  if (name === 'Bash') return { stdout: text, stderr: '', interrupted: false };
  return /^(Write|Edit|MultiEdit)$/.test(name) ? { filePath: input.file_path ?? null, success: true } : text;
}

const renamed = (input: JsonObject, names: Record<string, string> = {}): JsonObject =>
  Object.fromEntries(
    Object.entries(input).map(([key, value]) => [Object.hasOwn(names, key) ? names[key]! : key, value]),
  );
