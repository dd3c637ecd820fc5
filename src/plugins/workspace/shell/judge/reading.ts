import type { Files } from './files.js';
import {
  GIT_READERS,
  GIT_SHOWS_CONTENT,
  gitSubcommand,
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

function searchesHere({ valued }: Reader, args: string[]): boolean {
  return !!valued && args.filter((word, index) => !isOption(word) && !valued.test(args[index - 1] ?? '')).length < 2;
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

  // Sed's script comes first, and often looks like an absolute path.
  const script = reads && program === 'sed' ? words.findIndex((word) => !isOption(word)) : -1;
  const named = args.filter(
    ({ unknown, globbed }, index) => !unknown && index !== script && (globbed || !(reads && reader?.text)),
  );
  const paths = named.flatMap(({ text }) => pathsIn(text));
  if (words.includes('--')) paths.push(...words.slice(words.indexOf('--') + 1).filter(isOption));
  if (deep && searchesHere(reader!, words)) paths.push('.');

  let inside = true;
  for (const folder of starts) {
    if (!`${folder}/`.startsWith(root === '/' ? root : `${root}/`)) inside = false;
    for (const path of new Set(paths)) {
      const place = await files.name(path, folder, reads || /\s/.test(path));
      if (deep && !place) files.unknown(path);
      if (!place || (deep && !(await files.descend(place, honoursIgnores)))) inside = false;
    }
  }
  return reads && inside;
}
