import type { Files } from './files.js';
import {
  GIT_READERS,
  GIT_SHOWS_CONTENT,
  gitSubcommand,
  hasOption,
  isOption,
  onlyReads,
  READERS,
  type Reader,
} from './programs.js';
import type { Argument } from './words.js';

/** With these, ripgrep searches files that `.gitignore` names. */
const WIDENS_SEARCH = /^-[^-]*[ugL]|^--(no-ignore|unrestricted|i?glob|ignore-file|follow|hidden|no-require)|^-[^-]*\./;

/** The paths that a word may hold: itself, and the end of `--option=path`, `-fpath`, `revision:path` or `@path`. */
function pathsIn(word: string): string[] {
  const after = (prefix: RegExp) => (prefix.test(word) ? word.replace(prefix, '') : '');
  const paths = [
    isOption(word) && !/[./]/.test(word) ? '' : word,
    after(/^[^=]*=@?/),
    after(/^[^:]*:(\d:)?(?!\/\/)/),
    after(/^@/),
  ];
  if (/^-\w.*[./]/.test(word)) paths.push(word.slice(2), after(/^-\w+/));
  return [...new Set(paths)].filter((path) => path && path !== '/dev/null');
}

async function gitOnlyReads(args: string[], atRoot: boolean, files: Files): Promise<boolean> {
  const [subcommand = '', ...rest] = gitSubcommand(args);
  const reader = GIT_READERS.get(subcommand);
  const options = rest.includes('--') ? rest.slice(0, rest.indexOf('--')) : rest;
  if (!reader || !onlyReads(reader, rest) || (reader.needs && !options.some((word) => reader.needs!.test(word))))
    return GIT_SHOWS_CONTENT.test(subcommand) && files.unknown(`git ${subcommand}`);
  const globals = args.slice(0, args.length - rest.length - 1);
  return atRoot && globals.every((word) => word === '--no-pager') && files.hasPlainRepository();
}

function searchesHere({ valued }: Reader, args: Argument[]): boolean {
  if (!valued) return false;
  const operands = args.filter(({ text }, index) => !isOption(text) && !valued.test(args[index - 1]?.text ?? ''));
  // A glob may match nothing after all, and then be the only operand.
  return operands.length < 2 || !!operands[0]!.globbed;
}

/** The index of sed's script or of a search's pattern, which often look like absolute paths. -1 unless it is sure. */
function expressionIn(program: string, words: string[]): number {
  const valued = READERS.get(program)?.valued;
  if (!valued) return program === 'sed' ? words.findIndex((word) => !isOption(word)) : -1;
  for (let index = 0; index < words.length; index++) {
    const word = words[index]!;
    if (word === '-e') return index + 1;
    if (!isOption(word)) return hasOption(words, 'e', 'regexp', 'files') ? -1 : index;
    if (/^-[ABCm]$/.test(word)) index++;
    else if (word === '--' || (valued.test(word) && !/^--./.test(words[index + 1] ?? ''))) break;
  }
  return -1;
}

/** Records the files that a command may reach from these folders, and tells whether it only reads, and only inside. */
export async function recordReads(
  program: string,
  args: Argument[],
  folders: string[],
  root: string,
  files: Files,
): Promise<boolean> {
  const words = args.map(({ text }) => text);
  const reader = READERS.get(program);
  const atRoot = folders.every((folder) => folder === root);
  const reads = program === 'git' ? await gitOnlyReads(words, atRoot, files) : !!reader && onlyReads(reader, words);
  const { descends } = reader ?? {};
  const deep = descends === true || (!!descends && words.some((word) => descends.test(word)));
  const honoursIgnores = program === 'rg' && !words.some((word) => WIDENS_SEARCH.test(word));
  const movedTo =
    /^(git|make|tar|env)$/.test(program) && words.includes('-C') ? words[words.indexOf('-C') + 1] : undefined;
  const starts = movedTo
    ? [...folders, ...folders.map((folder) => (movedTo.startsWith('/') ? movedTo : `${folder}/${movedTo}`))]
    : folders;

  const editsPlainly =
    program === 'sed' &&
    onlyReads(
      reader!,
      words.filter((word) => word !== '-i'),
    );
  const expression = reads || editsPlainly ? expressionIn(program, words) : -1;
  const isGuess = !!args[expression]?.globbed;
  const script = isGuess ? -1 : expression;
  const named = args.filter(
    ({ unknown, globbed }, index) => !unknown && index !== script && (globbed || !(reads && reader?.text)),
  );
  const paths = named.flatMap(({ text }) => (reader?.delimiter?.test(text) ? [] : pathsIn(text)));
  if (words.includes('--')) paths.push(...words.slice(words.indexOf('--') + 1).filter(isOption));
  if (deep && searchesHere(reader!, args)) paths.push('.');

  let inside = true;
  for (const folder of starts) {
    if (!`${folder}/`.startsWith(root === '/' ? root : `${root}/`)) inside = false;
    const places = await Promise.all(paths.map((path) => files.name(path, folder, reads || /\s/.test(path))));
    for (const [index, path] of paths.entries()) {
      const place = places[index];
      if (deep && !place) files.unknown(path);
      if (!place || (deep && !(await files.descend(place, honoursIgnores)))) inside = false;
    }
  }
  return reads && inside && !isGuess;
}
