import { posix } from 'node:path';
import { matchesWildcard, type Matcher, type Target } from 'turnkeep';
import { dangerOf, gitSubcommand, isOption } from './programs.js';

/** A target of `run_shell` itself. */
export interface CommandTarget extends Target {
  /** The program's base name and its arguments, expanded and unquoted. */
  words?: string[];
  /** The wrapper's command that runs this one. */
  wrapper?: string;
  /** The whole text that this is a part of. */
  source?: string;
}

const wordsOf = (pattern: string) => pattern.split(/[\s'"]+/).filter(Boolean);

/** Compares word by word, whatever the order and grouping of options, and past any that precede a subcommand. */
function resembles(pattern: string, [program = '', ...args]: string[]): boolean {
  const [name = '', ...wanted] = wordsOf(pattern);
  if (!matchesWildcard(posix.basename(name), program)) return false;
  const given = args.filter(isOption);
  const isGiven = (option: string) =>
    given.some((word) => matchesWildcard(option, word.split('=')[0]!) || matchesWildcard(option, word)) ||
    (/^-[a-zA-Z]{1,3}$/.test(option) &&
      [...option.slice(1)].every((letter) => given.some((word) => /^-\w+$/.test(word) && word.includes(letter))));
  if (!wanted.filter(isOption).every(isGiven)) return false;
  const operands = [name, ...wanted.filter((word) => !isOption(word))].join(' ');
  const rest = program === 'git' ? gitSubcommand(args) : args;
  for (let start = 0; start < 16; start++) {
    const text = [name, ...rest.slice(start).filter((word) => !isOption(word))].join(' ');
    if (matchesWildcard(operands, text)) return true;
    if (!isOption(rest[start] ?? '') && !isOption(rest[start - 1] ?? '')) break;
  }
  return false;
}

function namesDanger(pattern: string, caution: string): boolean {
  const words = wordsOf(pattern);
  return words.some((word, index) => dangerOf(posix.basename(word), words.slice(index + 1)) === caution);
}

/** Matches a `run_shell(...)` pattern: widely for a rule that restricts, and as written for one that allows. */
export const matchesCommand: Matcher = (pattern, target, verdict) => {
  const { value, caution, words, wrapper, source } = target as CommandTarget;
  if (verdict !== 'allow') {
    // The whole text holds comments and quoted data too, so it answers only to a pattern that spans commands.
    if (!words && value === source && target.harmless) return /[|;&>]/.test(pattern) && matchesWildcard(pattern, value);
    if (matchesWildcard(pattern, value)) return true;
    return !!words && (matchesWildcard(pattern, words.join(' ')) || resembles(pattern, words));
  }
  if (caution && !namesDanger(pattern, caution)) return false;
  if (pattern === source || matchesWildcard(pattern, value)) return true;
  return !!wrapper && !!words && matchesWildcard(pattern, wrapper) && wordsOf(pattern).includes(words[0]!);
};
