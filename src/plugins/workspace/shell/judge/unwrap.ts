import { gitSubcommand, INDIRECT, isOption, SHELLS, WRAPPERS } from './programs.js';
import type { Argument } from './words.js';

/** What a command runs in its turn. */
export interface Inner {
  commands?: Argument[][];
  script?: string;
  /** Assignments that the inner commands get. */
  environment?: string[];
  /** The outer command adds no effect of its own. */
  transparent?: boolean;
  /** It runs something that can't be found for sure. */
  opaque?: boolean;
}

const FOUND: Argument = { text: '{}', unknown: 'one' };

function ofFind(args: Argument[]): Inner | undefined {
  const commands: Argument[][] = [];
  let current: Argument[] | undefined;
  for (const arg of args) {
    if (!current) {
      if (/^-(exec|ok)(dir)?$/.test(arg.text)) commands.push((current = []));
    } else if (arg.text === ';' || (arg.text === '+' && current.at(-1)?.text === '{}')) current = undefined;
    else current.push(arg.text.includes('{}') ? { ...FOUND, text: arg.text } : arg);
  }
  return commands.length ? { commands } : undefined;
}

function ofGit(args: Argument[]): Inner | undefined {
  const [subcommand, ...words] = gitSubcommand(args.map(({ text }) => text));
  if (subcommand === 'bisect' && words[0] === 'run') return { commands: [args.slice(args.length - words.length + 1)] };
  if (subcommand === 'submodule' && words.includes('foreach')) {
    const rest = words.slice(words.indexOf('foreach') + 1);
    return { script: rest.slice(rest.findIndex((word) => !isOption(word))).join(' ') };
  }
  if (subcommand !== 'rebase') return undefined;
  const scripts = words.flatMap((word, index) => {
    const attached = /^(?:-[imqvf]*x|--ex(?:ec?)?=?)(.*)$/s.exec(word)?.[1];
    return attached === undefined ? [] : [attached || (words[index + 1] ?? '')];
  });
  return scripts.length ? { script: scripts.join('\n') } : undefined;
}

function ofShell(args: Argument[], input: string | undefined): Inner | undefined {
  const words = args.map(({ text }) => text);
  const first = words.findIndex((word, index) => !/^[-+]/.test(word) && !/^[-+]\w*[oO]$/.test(words[index - 1] ?? ''));
  const options = first < 0 ? words : words.slice(0, first);
  const opaque = options.some((word) => !/^(-[celuxvso]+|pipefail|--(norc|noprofile|login)?)$/.test(word));
  if (options.some((word) => /^-\w*c/.test(word))) return { script: words[first], opaque: opaque || first < 0 };
  const readsInput = first < 0 || options.some((word) => /^-\w*s/.test(word)) || /^\/(dev|proc)\//.test(words[first]!);
  return readsInput ? { script: input, opaque: opaque || input === undefined } : opaque ? { opaque } : undefined;
}

/** What a wrapper, a shell or `eval` runs. `input` is its standard input, where that is constant text. */
export function unwrap(program: string, args: Argument[], input?: string): Inner | undefined {
  const words = args.map(({ text }) => text);
  if (program === 'find') return ofFind(args);
  if (program === 'git') return ofGit(args);
  if (SHELLS.test(program)) return ofShell(args, input);
  if (program === 'eval') return { script: words.slice(words[0] === '--' ? 1 : 0).join(' ') };
  if (program === 'trap') return { script: words.find((word) => !word.startsWith('-')) };
  if (program === 'source' || program === '.')
    return /^\/(dev|proc)\//.test(words[0] ?? '') ? { script: input, opaque: true } : undefined;
  if (INDIRECT.test(program)) return { opaque: true };
  if (program === 'command' && /^-[vV]$/.test(words[0] ?? '')) return { transparent: true };
  const wrapper = WRAPPERS.get(program);
  if (!wrapper) return undefined;

  let [index, opaque] = [0, false];
  while (words[index]?.startsWith('-')) {
    const word = words[index++]!;
    if (word === '--') break;
    if (wrapper.flags?.test(word)) continue;
    const valued = wrapper.valued?.exec(word)?.[0];
    if (valued === word) index++;
    opaque ||= !valued;
  }
  const transparent =
    wrapper.transparent &&
    !(program === 'env' && index) &&
    !words.slice(0, index).some((word) => program === 'xargs' && word.startsWith('-a'));
  const options = words.slice(0, index);
  index += wrapper.skip ?? 0;
  const environment: string[] = [];
  while (/^(env|sudo)$/.test(program) && words[index]?.includes('=')) environment.push(words[index++]!);
  let command = args.slice(index);
  if (!command.length) return { opaque };
  if (program === 'xargs') {
    const at = options.findIndex((word) => /^-[Ii]/.test(word));
    const mark = at < 0 ? undefined : options[at] === '-I' ? options[at + 1] : options[at]!.slice(2) || '{}';
    command = mark
      ? command.map((arg) => (arg.text.includes(mark) ? { ...FOUND, text: arg.text } : arg))
      : [...command, FOUND];
  }
  return { commands: [command], environment, transparent, opaque: opaque || isOption(command[0]!.text) };
}
