import { posix } from 'node:path';
import type { Scope, Target } from 'turnkeep';
import {
  forEachChild,
  parse,
  type AndOr,
  type Command,
  type Redirect,
  type Redirection,
  type SyntaxNode,
  type Word,
} from 'unbash';
import type { Paths } from '../../paths.js';
import { Files, WRITE_TOOLS } from './files.js';
import type { CommandTarget } from './match.js';
import { dangerOf, NAMES_VARIABLES, READERS } from './programs.js';
import { recordReads } from './reading.js';
import { hidesEffects, isPlainVariable } from './syntax.js';
import { unwrap } from './unwrap.js';
import { expandBraces, hasGlob, patternOf, quote, unescape, type Argument } from './words.js';
import { recordWrites } from './writing.js';

const MAX_LENGTH = 100_000;
const MAX_WORD_LENGTH = 10_000;
const MAX_DEPTH = 64;
const MAX_WORDS = 3000;
const MAX_FOLDERS = 32;
const STREAM = /^\/dev\/(null|stdout|stderr)$/;

class Unjudgeable extends Error {}

/** How a command comes to run. */
interface Origin {
  depth: number;
  wrapper?: string;
  /** It may run many times, or later. */
  repeats?: boolean;
}

const show = ({ text, unknown }: Argument) => (unknown ? text : quote(text));

function constantInput(redirects: readonly Redirection[]): string | undefined {
  const inputs = redirects.filter(({ operator }) => operator.startsWith('<'));
  const input = inputs.length === 1 && !inputs[0]!.descriptor ? inputs[0] : undefined;
  if (input?.type === 'HereDoc')
    return input.delimiter?.quoted || !/[$`\\]/.test(input.body.text) ? input.body.text : undefined;
  const pattern = input?.type === 'HereString' && input.target ? patternOf(input.target) : undefined;
  return pattern && unescape(pattern);
}

/** One walk over a command's syntax tree. */
class Judgement {
  readonly targets: CommandTarget[] = [];
  readonly files: Files;
  readonly #paths: Paths;
  /** Every folder that the shell may be in by now, since a `cd` can fail or be undone. */
  #folders: string[];
  /** Where the latest `cd` leads if it succeeds. */
  #entered: string[] | undefined;
  #words = 0;

  constructor(paths: Paths, scope: Scope) {
    this.#paths = paths;
    this.#folders = [paths.workspace.root];
    this.files = new Files(paths, scope);
  }

  async script(source: string, origin: Origin): Promise<void> {
    if (source.length > MAX_LENGTH) throw new Unjudgeable('it is too long');
    if (source.includes('\0')) throw new Unjudgeable('it holds a NUL character');
    await this.#visit(parse(source), origin);
  }

  #spend(words: number, depth = 0): void {
    if (depth > MAX_DEPTH) throw new Unjudgeable('it is nested too deeply');
    if ((this.#words += words) > MAX_WORDS) throw new Unjudgeable('it has too many words');
  }

  async #visit(node: SyntaxNode, outer: Origin): Promise<void> {
    const repeats = outer.repeats || /^(For|ArithmeticFor|While|Select|Function)$/.test(node.type);
    const origin = { ...outer, depth: outer.depth + 1, repeats };
    this.#spend(0, origin.depth);
    if (node.type === 'AndOr') return this.#chain(node, origin);
    if (hidesEffects(node)) this.targets.push({ value: 'text' in node ? node.text : node.type, opaque: true });
    if (node.type === 'Function') this.targets.push({ value: `${node.name.text}()` });
    if (node.type === 'For' && !isPlainVariable(node.name.text)) this.targets.push({ value: `${node.name.text}=` });
    if (node.type === 'Redirect') await this.#redirect(node);
    if (node.type === 'TestCommand' || node.type === 'Select' || node.type === 'Coproc')
      this.targets.push({ value: { TestCommand: '[[', Select: 'select', Coproc: 'coproc' }[node.type] });

    const children: SyntaxNode[] = [];
    forEachChild(
      node,
      (child) => void (child.type === 'Literal' || (child.type === 'Word' && !child.parts) || children.push(child)),
    );
    for (const child of children) await this.#visit(child, origin);
    if (node.type === 'Command') await this.#simple(node, origin);
    if (node.type === 'Script' && node.errors?.length)
      throw new Unjudgeable(`it has a syntax error (${node.errors[0]!.message})`);
  }

  /** After `cd folder &&`, the shell is in that folder for sure. */
  async #chain({ commands, operators }: AndOr, origin: Origin): Promise<void> {
    const visited = new Set<string>();
    for (const [index, command] of commands.entries()) {
      this.#entered = undefined;
      await this.#visit(command, origin);
      for (const folder of this.#folders) visited.add(folder);
      const isCd = command.type === 'Command' && command.name?.text === 'cd';
      if (isCd && this.#entered && !operators.includes('||') && operators[index]) this.#folders = this.#entered;
    }
    this.#folders = [...visited];
  }

  async #expand(word: Word): Promise<Argument[]> {
    const written = word.text.length > MAX_WORD_LENGTH ? undefined : patternOf(word);
    const patterns = written === undefined ? undefined : expandBraces(written);
    const unknown: Argument[] = [{ text: word.text, unknown: /^"[^"@]*"$/.test(word.text) ? 'one' : 'many' }];
    if (!patterns) return unknown;
    const args: Argument[] = [];
    for (const pattern of patterns) {
      const found = new Set<string>();
      for (const folder of hasGlob(pattern) ? this.#folders : []) {
        const paths = await this.files.glob(pattern, folder);
        if (!paths) return unknown;
        for (const path of paths) found.add(path);
      }
      args.push(...(found.size ? [...found].map((text) => ({ text, globbed: true })) : [{ text: unescape(pattern) }]));
    }
    this.#spend(args.length * this.#folders.length);
    return args;
  }

  async #redirect({ operator, target, descriptor }: Redirect): Promise<void> {
    if (descriptor?.type === 'FileDescriptorVariable')
      this.targets.push({ value: `{${descriptor.name}}${operator}`, opaque: true });
    if (!target || (operator.endsWith('&') && /^(\d+-?|-)$/.test(target.text))) return;
    const writes = operator.includes('>');
    const sign = writes ? '>' : '<';
    const tools = ['read_file', ...(writes ? WRITE_TOOLS : [])];
    for (const { text, unknown } of await this.#expand(target)) {
      if (unknown) {
        this.targets.push({ value: `${sign} ${text}`, opaque: true });
        this.files.unknown(text, tools);
      } else if (!STREAM.test(text)) {
        for (const folder of this.#folders) {
          const place = await this.files.name(text, folder, false, tools);
          const path = place?.relative ?? (text.startsWith('~') ? text : posix.resolve(folder, text));
          if (writes || !place) this.targets.push({ value: `${sign} ${path}` });
        }
      }
    }
  }

  async #simple({ name, prefix, args, redirects }: Command, origin: Origin): Promise<void> {
    const environment = prefix.flatMap((item) => (item.type === 'Assignment' ? [item.text] : []));
    if (!name) return void (environment.length && this.targets.push({ value: environment.join(' ') }));
    const [words, shown] = [[] as Argument[], [...environment]];
    for (const word of [name, ...args]) {
      const expanded = word.type === 'Word' ? await this.#expand(word) : [{ text: word.text }];
      this.#spend(expanded[0]?.unknown ? 1 : 0);
      words.push(...expanded);
      shown.push(
        expanded.length === 1 && !expanded[0]!.globbed && !/^~|[*?[]/.test(word.text) ? show(expanded[0]!) : word.text,
      );
    }
    await this.#run(words, shown.join(' '), environment, origin, constantInput(redirects));
  }

  async #run(
    [name, ...args]: Argument[],
    value: string,
    environment: string[],
    origin: Origin,
    input?: string,
  ): Promise<void> {
    if (!name) return;
    this.#spend(origin.wrapper ? args.length : 0, origin.depth);
    const program = posix.basename(name.text);
    const texts = args.map(({ text }) => text);
    const inner = unwrap(program, args, input);
    const unknown = args.filter(
      (arg) => arg.unknown && !(program === 'echo' && /^("[^$`"]*\$\?[^$`"]*"|\$\?)$/.test(arg.text)),
    );
    const printsText = READERS.get(program)?.text && (program !== 'printf' || (!args[0]?.unknown && texts[0] !== '-v'));
    const opaque =
      !!(name.unknown || name.globbed || inner?.opaque || (unknown.length && !printsText)) ||
      (NAMES_VARIABLES.test(program) && texts.some((text) => /^[^[]*\w\[/.test(text) && /[$`]/.test(text))) ||
      (program === 'git' &&
        texts.some(
          (text, index) =>
            /^--(config-env|exec-path)/.test(text) ||
            (texts[index - 1] === '-c' && /^(?!user\.|color\.)\w+\..*=/.test(text)),
        ));
    const caution = dangerOf(
      program,
      texts,
      unknown.some((arg) => arg.unknown === 'many'),
    );
    const target: CommandTarget = { value, words: [program, ...texts], wrapper: origin.wrapper, opaque, caution };
    this.targets.push(target);
    if (opaque) this.files.unknown(value);
    if (name.text.includes('/') && !name.unknown)
      for (const folder of this.#folders) await this.files.name(name.text, folder, false);

    const { root } = this.#paths.workspace;
    let reads = !!inner?.transparent;
    if (/^(cd|pushd|popd)$/.test(program)) reads = (await this.#changeFolder(args, origin)) && program === 'cd';
    else if (!reads || opaque) reads = await recordReads(program, args, this.#folders, root, this.files);
    await recordWrites(program, args, this.#folders, this.files);
    target.harmless = reads && !opaque && !unknown.length && !environment.length && name.text === program;

    const within = {
      depth: origin.depth + 1,
      wrapper: origin.wrapper ?? value,
      repeats: origin.repeats || program === 'trap',
    };
    if (inner?.script !== undefined && !unknown.some(({ text }) => inner.script!.includes(text)))
      await this.script(inner.script, within);
    for (const command of inner?.commands ?? []) {
      const assigned = [...environment, ...(inner!.environment ?? []).map(quote)];
      await this.#run(command, [...assigned, ...command.map(show)].join(' '), assigned, within, input);
    }
  }

  /** Follows a `cd`, and tells whether it surely stays in the workspace. */
  async #changeFolder(args: Argument[], { repeats }: Origin): Promise<boolean> {
    const path = args.length === 1 && !args[0]!.unknown ? args[0]!.text : '-';
    this.#entered = undefined;
    if (/^[-+~]/.test(path)) return this.files.unknown('cd');
    const entered = new Set<string>();
    let inside = true;
    for (const folder of this.#folders) {
      // Bash resolves `..` in the text of the path, and failing that, on the disk.
      for (const next of new Set([posix.resolve(folder, path), path.startsWith('/') ? path : `${folder}/${path}`])) {
        const place = await this.files.name(next, folder, true);
        inside &&= !!place;
        entered.add(place?.absolute ?? posix.resolve(next));
      }
      entered.add(posix.resolve(folder, path));
    }
    this.#entered = [...entered];
    const folders = [...new Set([...this.#folders, ...entered])];
    if (folders.length > MAX_FOLDERS) throw new Unjudgeable('it changes folder too often');
    this.#folders = folders;
    return repeats ? this.files.unknown('cd') : inside;
  }
}

/** Finds all that a bash command runs and names. It is a `read` only if each part provably reads only the workspace. */
export async function judgeCommand(
  command: string,
  paths: Paths,
  scope: Scope,
): Promise<{ effect: 'read' | 'write'; targets: Target[] }> {
  const judgement = new Judgement(paths, scope);
  const { targets, files } = judgement;
  const source = command.trim();
  try {
    await judgement.script(command, { depth: 0 });
  } catch (error) {
    if (!(error instanceof Unjudgeable)) throw error;
    targets.push({ value: source, opaque: true, caution: `The command can't be judged: ${error.message}.` });
  }
  const effect = targets.every(({ harmless }) => harmless) ? 'read' : 'write';
  // The parts don't tell `a && b` from `a || b`, or one heredoc from another, and a remembered approval must.
  if (targets.length !== 1 || /[<>&|;(\n]/.test(source)) targets.push({ value: source, harmless: true });
  return { effect, targets: [...targets.map((target) => ({ ...target, source })), ...files.targets] };
}
