import type { Word, WordPart } from 'unbash';

/** A word of a command, after expansion. */
export interface Argument {
  text: string;
  /** Its value is known only when it runs, and `text` is its source. `many`: it may become several words. */
  unknown?: 'one' | 'many';
  /** It came from a glob, so it is a path whatever the program. */
  globbed?: boolean;
}

const MAX_BRACE_WORDS = 64;
const MAX_SEGMENT_LENGTH = 512;
const BRACES = /^((?:\\.|[^\\{])*)\{((?:\\.|[^\\{}])*)\}(.*)$/s;
/** `$(cat <<'EOF' ... EOF)`, the usual way to write a long constant. */
const CONSTANT = /^\$\(cat <<\s*'(\w+)'\n(.*?)\n+\1\n\s*\)$/s;

const escape = (text: string) => text.replace(/[\\*?[\]{},~]/g, '\\$&');
export const unescape = (pattern: string): string => pattern.replace(/\\(.)/gs, '$1');
export const hasGlob = (pattern: string): boolean => /[*?]|^[^[]*\[.*\]/s.test(pattern.replace(/\\./gs, '_'));
export const quote = (text: string): string =>
  /^[\p{L}\p{N}_@%+=:,./^-]+$/u.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;

function patternOfPart(part: WordPart, quoted: boolean): string | undefined {
  switch (part.type) {
    case 'Literal':
      return quoted ? escape(part.value) : part.text.replaceAll('\\\n', '');
    case 'SingleQuoted':
      return escape(part.value);
    case 'AnsiCQuoted':
      return /[^ -~\n\t]/.test(part.value) ? undefined : escape(part.value);
    case 'DoubleQuoted':
      return patternOfParts(part.parts, true);
    case 'Glob':
    case 'BraceExpansion':
      return /['"$`(]/.test(part.text) ? undefined : part.text.replaceAll('\\\n', '');
    case 'CommandExpansion': {
      const [, delimiter, body] = (quoted && CONSTANT.exec(part.text)) || [];
      return body === undefined || body.includes(delimiter!) ? undefined : escape(body);
    }
    default:
      return undefined;
  }
}

function patternOfParts(parts: readonly WordPart[], quoted: boolean): string | undefined {
  const patterns = parts.map((part) => patternOfPart(part, quoted));
  return patterns.includes(undefined) ? undefined : patterns.join('');
}

/** The word with its quoting turned into backslashes. Nothing if it depends on what happens when it runs. */
export const patternOf = (word: Word): string | undefined =>
  word.parts ? patternOfParts(word.parts, false) : word.text.replaceAll('\\\n', '');

/** Nothing for nested braces, or for too many words. */
export function expandBraces(pattern: string): string[] | undefined {
  if (!pattern.includes('{')) return [pattern];
  const bare = pattern.replace(/\\./gs, '_');
  if (!/\{/.test(bare) || !/,|\.\./.test(bare) || !bare.includes('}')) return [pattern];
  const [, before, inside, after] = (pattern.length < 1000 && BRACES.exec(pattern)) || [];
  if (inside === undefined || inside.includes('\\')) return undefined;
  const [, from, to] = /^([1-9]?\d)\.\.([1-9]?\d)$/.exec(inside) ?? [];
  const choices = from ? Array.from({ length: +to! - +from + 1 }, (_, index) => `${+from + index}`) : inside.split(',');
  const tails = choices.length > 1 ? expandBraces(after!) : undefined;
  if (!tails || tails.length * choices.length > MAX_BRACE_WORDS) return undefined;
  return choices.flatMap((choice) => tails.map((tail) => before + choice + tail)).filter(Boolean);
}

/** Tests names against one segment of a glob. It may match more than bash does, never less. */
export function segmentMatcher(segment: string): ((name: string) => boolean) | undefined {
  if (segment.length > MAX_SEGMENT_LENGTH) return undefined;
  const tokens = segment.match(/\\.|\[[!^]?[\w.-]+\]|\[.*\]|\*+|./gs) ?? [];
  const isRun = (token: string) => /^\*|^\[(?![!^]?[\w.-]+\]$)./s.test(token);
  const isOne = (token: string) => token === '?' || /^\[./s.test(token);
  if (tokens.filter(isRun).length > 3) return undefined;
  const literal = (token: string) => unescape(token).replace(/[$()*+.?[\\\]^{|}]/, '\\$&');
  const source = tokens.map((token) => (isRun(token) ? '.*' : isOne(token) ? '.' : literal(token))).join('');
  const expression = new RegExp(`^${source}$`, 's');
  const showsHidden = unescape(segment).startsWith('.');
  // In the C locale, `?` stands for one byte.
  return (name) =>
    (showsHidden || !name.startsWith('.')) &&
    (expression.test(name) || expression.test(Buffer.from(name).toString('latin1')));
}
