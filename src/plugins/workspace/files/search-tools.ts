import { posix } from 'node:path';
import { defineTool, estimateTokens, type ToolContext, type Tools } from 'turnkeep';
import { z } from 'zod';
import { compileGlob } from '../glob.js';
import type { Paths, Place } from '../paths.js';
import type { SearchHit } from '../workspace.js';
import { existing, pathSchema, preparePath } from './path-tool.js';
import { READ_TIMEOUT_MS } from './read-tool.js';

const MAX_HITS = 200;
const MAX_NAMES = 1000;
const SEARCH_MS = 60_000;

export function searchTools(paths: Paths): Tools {
  const { workspace } = paths;
  const shared = {
    effect: 'read',
    timeoutMs: READ_TIMEOUT_MS,
    prepare: preparePath(paths, { tool: 'read_file' }),
    matches: paths.matches,
  } as const;

  /**
   * Whether a path that a call meets may be shown. The call's own path has passed already, perhaps by approval.
   * A name may be shown unless a rule denies it; content needs to be allowed.
   */
  function visibility(
    start: Place,
    context: ToolContext,
    needs: 'name' | 'content',
  ): (place: Place) => Promise<boolean> {
    const startRule = judge(start).then(({ verdict, rule, hint }) => verdict === 'ask' && rule + hint);
    async function judge(place: Place) {
      const target = await paths.target(place, context, 'read_file');
      return context.check([target, { value: place.relative }]);
    }
    return async (place) => {
      const { verdict, rule, hint } = await judge(place);
      return (
        verdict === 'allow' ||
        (verdict === 'ask' && (needs === 'name' || (rule + hint === (await startRule) && !(await isSensitive(place)))))
      );
    };
    async function isSensitive(place: Place) {
      return place.absolute !== start.absolute && !!(await paths.target(place, context)).caution;
    }
  }

  /** What is directly in a folder, without what `.gitignore` names. */
  async function children(folder: Place, signal: AbortSignal): Promise<string[]> {
    const kept = new Set<string>();
    for await (const file of workspace.files(folder.absolute, signal))
      kept.add(file.slice(folder.absolute.length + 1).split('/', 1)[0]!);
    const names: string[] = [];
    for (const { name, type } of await workspace.entries(folder.absolute)) {
      const empty =
        type === 'directory' &&
        !kept.has(name) &&
        !(await workspace.entries(`${folder.absolute}/${name}`).catch(() => [name])).length;
      if (kept.has(name) || empty || type === 'link')
        names.push(`${folder.absolute}/${name}${type === 'directory' ? '/' : ''}`);
    }
    return names;
  }

  return {
    list_dir: defineTool({
      ...shared,
      description: `Lists what is directly in a folder or, with a pattern, finds files by name at any depth under it. It leaves out what .gitignore names, and gives up to ${MAX_NAMES} paths. To find files by their content, use grep.`,
      inputSchema: z.object({
        path: pathSchema.optional(),
        pattern: z.string().min(1).optional().describe('A glob, such as *.test.ts or src/**/index.*'),
      }),
      async execute({ path = '.', pattern }, context) {
        const folder = await paths.require(path);
        if ((await existing(paths, folder)).type !== 'directory')
          throw new Error(`${path} is not a folder. Use read_file to read it.`);
        const [isVisible, isWanted, signal] = [
          visibility(folder, context, 'name'),
          globUnder(folder, pattern),
          deadline(context),
        ];
        const candidates: string[] = [];
        for await (const file of pattern ? workspace.files(folder.absolute, signal) : await children(folder, signal)) {
          const place = paths.placeOf(file);
          if (place && isWanted(place)) candidates.push(file);
        }
        const found: string[] = [];
        for (const file of candidates.sort()) {
          if (found.length > MAX_NAMES) break;
          if (await isVisible(paths.placeOf(file.replace(/\/$/, ''))!)) found.push(paths.placeOf(file)!.relative);
        }
        if (!found.length)
          return pattern
            ? 'No file matches. Try a wider pattern, such as *name*.'
            : 'The folder is empty, or .gitignore names all that is in it.';
        return fitted(found, MAX_NAMES, context, 'Give a deeper path or a narrower pattern.');
      },
    }),

    grep: defineTool({
      ...shared,
      description: `Searches the text of files, and gives up to ${MAX_HITS} lines as path:line:text. It leaves out what .gitignore names, binary files, and files that you may not read without approval, such as .env. To find files by name, use list_dir.`,
      inputSchema: z.object({
        pattern: z
          .string()
          .min(1)
          .describe('A regular expression for one line, as in ripgrep. Start it with (?i) to ignore case.'),
        path: pathSchema.optional().describe('A file or a folder. Default: the whole workspace.'),
        glob: z.string().min(1).optional().describe('Only files that match, such as *.ts'),
      }),
      async execute({ pattern, path = '.', glob }, context) {
        const start = await paths.require(path);
        if ((await existing(paths, start)).type === 'other') throw new Error(`${path} is neither a file nor a folder.`);
        const [isVisible, isWanted] = [visibility(start, context, 'content'), globUnder(start, glob)];
        const hits: SearchHit[] = [];
        let file: { path: string; shownAs?: string } | undefined;
        const query = { pattern, path: start.absolute, names: namesOf(glob), signal: deadline(context) };
        for await (const hit of workspace.search(query)) {
          if (file?.path !== hit.path) {
            const place = paths.placeOf(hit.path);
            file = {
              path: hit.path,
              shownAs: place && isWanted(place) && (await isVisible(place)) ? place.relative : undefined,
            };
          }
          // Nothing is said of hidden hits, since even their number would tell what a file holds.
          if (file.shownAs && hits.push({ ...hit, path: file.shownAs }) > MAX_HITS) break;
        }
        if (!hits.length) return 'No line matches. Try a shorter pattern, (?i) to ignore case, or a wider path.';
        hits.sort((a, b) => (a.path === b.path ? a.line - b.line : a.path < b.path ? -1 : 1));
        return fitted(
          hits.map((hit) => `${hit.path}:${hit.line}:${hit.text}`),
          MAX_HITS,
          context,
          'Narrow the pattern, the path or the glob.',
        );
      },
    }),
  };
}

const deadline = ({ signal }: ToolContext) => AbortSignal.any([signal, AbortSignal.timeout(SEARCH_MS)]);

/** A glob with no `/` matches a file's name. Any other matches its path, from the searched folder or from the root. */
function globUnder(folder: Place, glob: string | undefined): (place: Place) => boolean {
  if (!glob) return () => true;
  const isMatch = compileGlob(glob.normalize());
  if (!glob.includes('/')) return ({ relative }) => isMatch(posix.basename(relative).normalize());
  const forms = ({ absolute, relative }: Place) =>
    [absolute.slice(folder.absolute.length + 1), relative].map((path) => isMatch(path.normalize()));
  return (place) => (glob.startsWith('!') ? forms(place).every(Boolean) : forms(place).some(Boolean));
}

/** The part of a glob that is about a file's name, if it is so plain that all dialects read it alike. */
const namesOf = (glob = ''): string | undefined => /^(?:[^!].*\/)?(\*?[\w.-]+(?:\{\w+(?:,\w+)+\})?)$/.exec(glob)?.[1];

/** As many of the lines as fit, and a note if that isn't all. */
async function fitted(lines: string[], most: number, context: ToolContext, advice: string): Promise<string> {
  let left = (await context.outputTokens()) - 40;
  const shown = lines.slice(0, most).filter((line, index) => (left -= estimateTokens(line) + 1) >= 0 || index === 0);
  return (
    shown.join('\n') + (shown.length < lines.length ? `\n[There are more than these ${shown.length}. ${advice}]` : '')
  );
}
