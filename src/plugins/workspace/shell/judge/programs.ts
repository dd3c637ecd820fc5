/** What keeps a program to reading. */
export interface Reader {
  /** Options that write, run programs, or read files that the command doesn't name: short ones, then long ones. */
  unsafe?: [letters: string, ...names: string[]];
  /** No argument may match this. */
  never?: RegExp;
  /** Every option must match this. */
  only?: RegExp;
  /** Must hold for the arguments that aren't options. */
  operands?: (operands: string[]) => boolean;
  /** Its arguments are text, not paths. */
  text?: boolean;
  /** Arguments that only give a delimiter, though they look like a path. */
  delimiter?: RegExp;
  /** It reads the files in folders: always, or with one of these options. */
  descends?: true | RegExp;
  /** Options that may take the next word. With fewer than two other words, it searches the current folder. */
  valued?: RegExp;
}

const ADDRESS = String.raw`(\d+|\$|/[^/\\[\n]*/)`;
const SUBSTITUTION = String.raw`s/([^/\\[\n]|\\[^\n]|\[[\w^ .-]+\])*/([^/\\\n]|\\[^\n])*/[gpiI\d]*`;
const SED_STEP = `(${ADDRESS}(,${ADDRESS})?)?([pdq=]|${SUBSTITUTION})`;
const SED_SCRIPT = new RegExp(`^${SED_STEP}(; ?${SED_STEP})*$`);

const each = (names: string, reader: Reader) => names.split(' ').map((name) => [name, reader] as const);

/** The programs that only read. Any other needs a rule or an approval. */
export const READERS = new Map<string, Reader>([
  ...each('echo true false : pwd basename dirname seq sleep tr uname whoami id nproc which', { text: true }),
  ...each('cat tac head tail nl paste comm cmp rev fold od stat readlink realpath', {}),
  ...each('md5sum sha1sum sha256sum sha512sum', { unsafe: ['c', 'check'] }),
  ...each('wc du', { unsafe: ['LX', 'files0-from', 'dereference'] }),
  ...each('test [', { never: /^-[vR]$/ }),
  ...each('grep egrep fgrep', {
    unsafe: ['f', 'file'],
    descends: /^-[^-]*[rRd]|^--(rec|der|di)/,
    valued: /^-\w*[ABCDXdefm]$|^--[\w-]+$/,
  }),
  [
    'rg',
    {
      unsafe: ['fz', 'file', 'pre', 'hostname-bin', 'search-zip'],
      descends: true,
      valued: /^-\w*[ABCEMTdefgjmrt]$|^--[\w-]+$/,
    },
  ],
  ['diff', { unsafe: ['lX', 'paginate'], descends: true }],
  ['printf', { text: true, never: /^-v|%[^a-zA-Z%]*[hjlLtz]*n/ }],
  ['date', { text: true, only: /^-(u|R|I\w*)$/, operands: (all) => all.every((word) => word.startsWith('+')) }],
  ['cut', { delimiter: /^(-d)?\/$/ }],
  ['ls', { unsafe: ['L', 'dereference'] }],
  [
    'sort',
    { unsafe: ['oT', 'output', 'compress-program', 'temporary-directory', 'files0-from'], delimiter: /^(-t)?\/$/ },
  ],
  ['uniq', { only: /^-[cdui]+$/, operands: ({ length }) => length < 2 }],
  ['find', { never: /^-(delete|exec|ok|fprint|fls|files0|follow|L$)/ }],
  ['sed', { only: /^-[nEr]+$/, operands: ([script = '']) => SED_SCRIPT.test(script) }],
  ['jq', { only: /^-[rcesSMjn]+$/, never: /\b(import|include|env|ENV|modulemeta)\b/ }],
]);

const SUMMARY = 'stat|shortstat|numstat|name-only|name-status';
const HISTORY = `-\\d+|-n\\d*|--|--(${SUMMARY}|oneline|graph|all|decorate|reverse|no-merges|no-color|cached|staged)|--(format|pretty|author|since|until|grep|max-count|date)=(?!.*%[-+ ]?G).*`;

/** Git's subcommands that show names and messages. `needs` is an option without which it shows files' content. */
export const GIT_READERS = new Map<string, Reader & { needs?: RegExp }>([
  ['status', { only: /^(-[sb]+|-u(no|all)?|--|--(short|branch|porcelain(=v\d)?))$/ }],
  ['log', { only: new RegExp(`^(${HISTORY})$`) }],
  ['diff', { only: new RegExp(`^(--|--(${SUMMARY}|cached|staged|no-color))$`), needs: new RegExp(`^--(${SUMMARY})$`) }],
  ['branch', { only: /^(-[arv]+|--(all|list|show-current))$/, operands: ({ length }) => !length }],
  ['rev-parse', { only: /^--(abbrev-ref|short|show-toplevel|verify|is-inside-work-tree)$/ }],
  ['ls-files', { only: /^(-[cmod]+|--|--(cached|modified|others|exclude-standard))$/ }],
]);

/** Git's subcommands that can print any file, also one that is only in the history. */
export const GIT_SHOWS_CONTENT = /^(show|diff(-\w+)?|log|grep|cat-file|archive|format-patch|whatchanged)$/;

/** A program that runs the command in its arguments. */
export interface Wrapper {
  /** Its options that stand alone. With an option in neither set, the command can't be found for sure. */
  flags?: RegExp;
  /** Its options that take a value. */
  valued?: RegExp;
  /** How many operands come before the command. */
  skip?: number;
  /** It adds no effect of its own, so only the inner command needs a rule. */
  transparent?: boolean;
}

export const WRAPPERS = new Map<string, Wrapper>([
  ['command', { flags: /^-p$/, transparent: true }],
  ['builtin', { transparent: true }],
  ['env', { flags: /^(-i?|--ignore-environment)$/, valued: /^(-u|--unset)/, transparent: true }],
  [
    'timeout',
    {
      flags: /^(-v|--foreground|--preserve-status)$/,
      valued: /^(-[ks]|--kill-after|--signal)/,
      skip: 1,
      transparent: true,
    },
  ],
  ['nice', { flags: /^-\d+$/, valued: /^(-n|--adjustment)/, transparent: true }],
  ['stdbuf', { valued: /^-[ioe]/, transparent: true }],
  ['time', { flags: /^-[pv]$/, transparent: true }],
  [
    'xargs',
    {
      flags: /^(-[0rtx]+|-i|--null|--no-run-if-empty)$/,
      valued: /^(-[IELnPsda]|--max-(args|procs))/,
      transparent: true,
    },
  ],
  ['exec', { flags: /^-[cl]+$/, valued: /^-a/ }],
  ['nohup', {}],
  ['setsid', { flags: /^-[cfw]+$/ }],
  ['busybox', {}],
  ['ionice', { valued: /^-[cn]/ }],
  ['taskset', { flags: /^-[ac]+$/, skip: 1 }],
  ['flock', { flags: /^-[sxnuo]+$/, valued: /^-[wE]/, skip: 1 }],
  ['chroot', { skip: 1 }],
  ['strace', { flags: /^-[fc]+$/, valued: /^-[eo]/ }],
  ['sudo', { flags: /^-[EHnSbk]+$/, valued: /^(-[ugp]|--user|--group)/ }],
  ['doas', { flags: /^-n$/, valued: /^-u/ }],
]);

export const SHELLS = /^(ba|da|z|k|a)?sh$/;
/** They run text as commands, in ways that aren't followed. */
export const INDIRECT =
  /^(alias|hash|enable|let|fc|su|runuser|script|parallel|watch|mapfile|readarray|shopt|fish|t?csh)$/;
/** Builtins that evaluate an array index in a variable's name, and so run any substitution in it. */
export const NAMES_VARIABLES = /^(printf|test|\[|read|declare|typeset|local|export|readonly|unset|wait|getopts)$/;

export const isOption = (word: string): boolean => word.length > 1 && word.startsWith('-');

/** Whether one of these options is given: alone, in a cluster, or abbreviated. */
export const hasOption = (args: string[], letters: string, ...names: string[]): boolean =>
  args.some((word) =>
    word.startsWith('--')
      ? word.length > 2 && names.some((name) => name.startsWith(word.slice(2).split('=')[0]!))
      : word.startsWith('-') && [...letters].some((letter) => word.includes(letter)),
  );

export function onlyReads({ unsafe, never, only, operands }: Reader, args: string[]): boolean {
  if (unsafe && hasOption(args, ...unsafe)) return false;
  if (args.some((word) => never?.test(word) || (only && isOption(word) && !only.test(word)))) return false;
  // BSD programs, and GNU ones under POSIXLY_CORRECT, take no option after the first operand.
  const first = args.findIndex((word) => !isOption(word));
  return operands?.(first < 0 ? [] : args.slice(first)) ?? true;
}

/** Git's arguments from the subcommand on. */
export function gitSubcommand(args: string[]): string[] {
  let index = 0;
  while (args[index]?.startsWith('-'))
    index += /^(-[Cc]|--(git-dir|work-tree|namespace|config-env|attr-source))$/.test(args[index]!) ? 2 : 1;
  return args.slice(index);
}

export const DELETES = 'It deletes recursively.';
export const FORCES = 'It is a forced push.';

/** Why a command asks even in `trust` mode, if it does. `mayHideOptions`: an expansion could add any option. */
export function dangerOf(program: string, args: string[], mayHideOptions = false): string | undefined {
  const options = (words: string[]) => (words.includes('--') ? words.slice(0, words.indexOf('--')) : words);
  if (program === 'rm') return mayHideOptions || hasOption(options(args), 'rR', 'recursive') ? DELETES : undefined;
  if (program === 'find')
    return args.some(
      (word, index) => word === '-delete' || (/^-exec/.test(word) && /(^|\/)rm$/.test(args[index + 1] ?? '')),
    )
      ? DELETES
      : undefined;
  if (program === 'rsync') return args.some((word) => word.startsWith('--del')) ? DELETES : undefined;
  if (program !== 'git') return undefined;
  const [subcommand, ...rest] = gitSubcommand(args);
  if (subcommand === 'clean')
    return /^(-[dfxX]*n[dfxX]*|--dry-run)$/.test(rest[0] ?? '') && !hasOption(rest, '', 'no-dry-run')
      ? undefined
      : DELETES;
  if (subcommand === 'rm') return hasOption(rest, 'r') && !rest.includes('--cached') ? DELETES : undefined;
  const forced = hasOption(rest, 'f', 'force-with-lease', 'mirror') || rest.some((word) => word.startsWith('+'));
  return subcommand === 'push' && (forced || mayHideOptions) ? FORCES : undefined;
}
