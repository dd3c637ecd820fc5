import { buffer } from 'node:stream/consumers';
import { defineTool, type ToolContext, type Tools } from 'turnkeep';
import { z } from 'zod';
import type { Paths, Place } from '../paths.js';
import { backUpAndWrite, inOrder } from './changes.js';
import { countLines, overwrite, withLf } from './document.js';
import { editBytes } from './edit.js';
import { decode } from './encoding.js';
import { existing, pathSchema, preparePath, requireFile } from './path-tool.js';
import { hashOf, hasSeen, MAX_FILE_BYTES, shifted, type LineRange, type Seen, type Tracker } from './tracker.js';

const MAX_DIFF_BYTES = 2 ** 21;
const MAX_DIFF_MS = 200;

/** A file's new content, with the lines of it that the model knows. */
interface Revision {
  bytes: Buffer;
  lines?: LineRange[];
  clipped?: boolean;
  summary: string;
}

export function changeTools(paths: Paths, tracker: Tracker): Tools {
  const { workspace } = paths;

  /** The content of a file that the model has read, and that is still as it read it. */
  async function current(place: Place, context: ToolContext): Promise<{ bytes: Buffer; seen: Seen }> {
    const info = await existing(paths, place);
    requireFile(info, place);
    if (info.size > MAX_FILE_BYTES)
      throw new Error(
        `the file has ${info.size} bytes, and the limit for changes is ${MAX_FILE_BYTES}. Use a command.`,
      );
    const seen = tracker.get(context.state, place);
    if (!seen) throw new Error(`you have not read ${place.relative}. Read it with read_file first.`);
    const bytes = await buffer(workspace.read(place.absolute));
    if (hashOf(bytes) !== seen.hash)
      throw new Error(`${place.relative} has changed since you read it. Read it again, then redo your change.`);
    return { bytes, seen };
  }

  async function save(
    place: Place,
    before: Buffer | undefined,
    { bytes, lines, clipped, summary }: Revision,
    context: ToolContext,
  ): Promise<string> {
    if (bytes.length > MAX_FILE_BYTES)
      throw new Error(`the new content has ${bytes.length} bytes, and the limit is ${MAX_FILE_BYTES}.`);
    await backUpAndWrite(workspace, place, before, bytes, context);
    const text = withLf(decode(bytes));
    const lineCount = countLines(text) + Number(!!text && !text.endsWith('\n'));
    // With no version, the next step compares the content, and so misses no change that followed this one at once.
    tracker.record(context.state, place, {
      hash: hashOf(bytes),
      version: '',
      lines: lines ?? [[1, lineCount]],
      lineCount,
      clipped,
    });
    context.progress({ path: place.relative, diff: await diffOf(place.relative, before, bytes) });
    return summary;
  }

  return {
    write_file: defineTool({
      description:
        'Creates a text file, with any missing folders, or replaces all of one that you have read in full. To change part of a file, use edit_file. A replaced file keeps its encoding and line ends.',
      inputSchema: z.object({ path: pathSchema, content: z.string() }),
      permission: 'edit',
      prepare: preparePath(paths, { tool: 'edit_file', byPattern: true }),
      matches: paths.matches,
      async execute({ path, content }, context) {
        const place = await paths.require(path);
        return inOrder(workspace, place, async () => {
          if (!(await workspace.stat(place.absolute)))
            return save(place, undefined, { bytes: Buffer.from(content), summary: `Created ${path}.` }, context);
          const { bytes, seen } = await current(place, context);
          if (seen.clipped)
            throw new Error(`${path} has lines too long to show whole, so it can't be replaced. Use edit_file.`);
          if (!hasSeen(seen, 1, seen.lineCount))
            throw new Error(`you have seen only part of ${path}. Read the rest first, or use edit_file.`);
          return save(place, bytes, { bytes: overwrite(bytes, content), summary: `Replaced ${path}.` }, context);
        });
      },
    }),

    edit_file: defineTool({
      description:
        'Replaces text in a file, in a part that you have read. oldText must occur exactly once, unless replaceAll is set: copy it from read_file without the line numbers, with enough around it to be unique. Everything else in the file stays as it is. To create a file, use write_file.',
      inputSchema: z.object({
        path: pathSchema,
        oldText: z.string().min(1),
        newText: z.string(),
        replaceAll: z.boolean().optional(),
      }),
      permission: 'edit',
      prepare: preparePath(paths, { tool: 'write_file', byPattern: true }),
      matches: paths.matches,
      async execute({ path, ...request }, context) {
        const place = await paths.require(path);
        return inOrder(workspace, place, async () => {
          const { bytes: before, seen } = await current(place, context);
          const { bytes, changes } = editBytes(before, request);
          const unseen = changes.find(({ first, last }) => !hasSeen(seen, first, last));
          if (unseen)
            throw new Error(`you have not read lines ${unseen.first} to ${unseen.last} of ${path}. Read them first.`);
          const where = changes.length > 1 ? `in ${changes.length} places` : `at line ${changes[0]!.first}`;
          return save(
            place,
            before,
            { bytes, lines: shifted(seen.lines, changes), clipped: seen.clipped, summary: `Edited ${path} ${where}.` },
            context,
          );
        });
      },
    }),
  };
}

/** A unified diff for listeners. It is left out where it would take long. */
async function diffOf(path: string, before: Buffer | undefined, after: Buffer): Promise<string | undefined> {
  if (after.length + (before?.length ?? 0) > MAX_DIFF_BYTES) return undefined;
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import('diff');
  const options = { context: 3, timeout: MAX_DIFF_MS, headerOptions: FILE_HEADERS_ONLY };
  return createTwoFilesPatch(
    before ? `a/${path}` : '/dev/null',
    `b/${path}`,
    before ? decode(before) : '',
    decode(after),
    undefined,
    undefined,
    options,
  );
}
