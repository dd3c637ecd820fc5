import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { defineTool, type Tool } from 'turnkeep';
import { z } from 'zod';
import type { Paths } from '../paths.js';
import { existing, pathSchema, preparePath, requireFile } from './path-tool.js';
import { MAX_LINE_LENGTH, readLines, type Excerpt } from './read-lines.js';
import { MAX_FILE_BYTES, type Tracker } from './tracker.js';

const DEFAULT_LINES = 2000;
const MAX_IMAGE_BYTES = 3.75 * 2 ** 20;
/** Room for the notes that follow the lines. */
const NOTE_TOKENS = 80;

/** A read may start early, and then waits for the end of the reply to learn how much it may return. */
export const READ_TIMEOUT_MS = 1_800_000;

export const readTool = (paths: Paths, tracker: Tracker): Tool =>
  defineTool({
    description: `Reads a text file as numbered lines, or shows a PNG, JPEG, GIF or WebP image. Read a file, or the part concerned, before you change it. It gives up to ${DEFAULT_LINES} lines of up to ${MAX_LINE_LENGTH} characters, and says what it left out. To find something, use grep instead of reading whole files.`,
    inputSchema: z.object({
      path: pathSchema,
      offset: z.int().min(0).optional().describe('The first line to read, from 1.'),
      limit: z.int().min(1).optional().describe('How many lines to read.'),
    }),
    effect: 'read',
    timeoutMs: READ_TIMEOUT_MS,
    prepare: preparePath(paths),
    matches: paths.matches,
    async execute({ path, offset, limit = DEFAULT_LINES }, context) {
      const place = await paths.require(path);
      const info = await existing(paths, place);
      requireFile(info, place);
      const read = () => paths.workspace.read(place.absolute);
      if (/\.(png|jpe?g|gif|webp)$/i.test(path) && info.size) {
        if (info.size > MAX_IMAGE_BYTES)
          throw new Error(
            `the image has ${info.size} bytes, and the limit is ${MAX_IMAGE_BYTES}. Make a smaller copy, and read that.`,
          );
        const image = await buffer(read());
        const { detectMediaType } = await import('@ai-sdk/provider-utils');
        // A provider would refuse every later request over a false image, such as a Git LFS pointer.
        if (/^image\/(png|jpeg|gif|webp)$/.test(detectMediaType({ data: image }) ?? ''))
          return [{ type: 'image', image, filename: posix.basename(path) }];
      }
      const first = offset || 1;
      const tracked = info.size <= MAX_FILE_BYTES;
      const maxTokens = (await context.outputTokens()) - NOTE_TOKENS;
      const excerpt = await readLines(read(), {
        first,
        count: limit,
        maxTokens,
        toEnd: tracked,
        signal: context.signal,
      });
      if (!excerpt)
        throw new Error(`${path} is a binary file of ${info.size} bytes. Use a command that understands its format.`);
      const { lines, clipped, whole } = excerpt;
      if (whole && tracked)
        tracker.record(context.state, place, {
          ...whole,
          version: info.version,
          lines: lines.length ? [[first, first + lines.length - 1]] : [],
          clipped,
        });
      return [...lines, ...notesOn(excerpt, first)].join('\n');
    },
  });

function notesOn({ lines, whole }: Excerpt, first: number): string[] {
  if (!lines.length)
    return [
      whole?.lineCount ? `[The file has only ${whole.lineCount} lines. Use a smaller offset.]` : '[The file is empty.]',
    ];
  const last = first + lines.length - 1;
  const notes: string[] = [];
  if (last !== whole?.lineCount)
    notes.push(`[Lines ${first} to ${last}${whole ? ` of ${whole.lineCount}` : ''}. Go on with offset ${last + 1}.]`);
  if (lines.some((line) => line.includes('\ufffd')))
    notes.push('[\ufffd stands for bytes that are not UTF-8. Edits keep them; leave them out of oldText.]');
  return notes;
}
