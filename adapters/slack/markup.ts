import { Lexer, Tokenizer, type MarkedToken, type Token, type Tokens } from 'marked';
import { splitMessage } from '../chat/index.js';

/** Whom a model's text may ping: nobody, single users as `<@U123>`, or also groups and `<!channel>`. */
export type Mentions = 'none' | 'users' | 'all';

/** A section holds 3,000 characters, and an edit 4,000 bytes. */
const PAGE_BYTES = 2900;
/** Some Markdown takes quadratic time to parse, so a long text is parsed in pieces. */
const PARSE_BYTES = 12_000;
const MAX_UNMATCHED_MARKS = 100;
const MAX_LINK_LENGTH = 600;

const ALLOWED: Record<Mentions, RegExp | undefined> = {
  none: undefined,
  users: /&lt;(@[UW][A-Z\d]+)&gt;/g,
  all: /&lt;(@[UW][A-Z\d]+|!(?:channel|here|everyone|subteam\^[A-Z\d]+))&gt;/g,
};

export const escape = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

/** Slack ends a code block at any three backticks, so a zero-width space goes between them. */
const inert = (text: string) => escape(text).replace(/`(?=``)/g, '`\u200b');
const codeBlock = (text: string) => `\`\`\`\n${inert(text)}\n\`\`\``;

/** Markdown as pages of Slack's `mrkdwn`, in which only links and the allowed mentions are live. */
export function toMrkdwn(markdown: string, mentions: Mentions): string[] {
  const pieces = splitMessage(markdown, PARSE_BYTES).map((piece) => {
    try {
      return new Writer(ALLOWED[mentions]).blocks(
        Lexer.lex(piece, { gfm: true, tokenizer: new BoundedTokenizer() }),
        '\n\n',
      );
    } catch {
      // Nested too deeply for the parser.
      return inert(piece);
    }
  });
  return splitMessage(pieces.join('\n'), PAGE_BYTES);
}

/** Each `*` or `_` without a partner costs a scan of its paragraph. After too many, the rest stay as they are. */
class BoundedTokenizer extends Tokenizer {
  #unmatched = 0;

  override emStrong(...args: Parameters<Tokenizer['emStrong']>): ReturnType<Tokenizer['emStrong']> {
    if (this.#unmatched >= MAX_UNMATCHED_MARKS) return undefined;
    const token = super.emStrong(...args);
    if (!token && /^[*_]/.test(args[0])) this.#unmatched++;
    return token;
  }
}

class Writer {
  readonly #mentions: RegExp | undefined;

  constructor(mentions: RegExp | undefined) {
    this.#mentions = mentions;
  }

  blocks(tokens: Token[], separator: string): string {
    return tokens
      .filter(({ type }) => type !== 'space' && type !== 'checkbox')
      .map((token) => this.#write(token as MarkedToken))
      .join(separator);
  }

  #inline(tokens: Token[]): string {
    return this.blocks(tokens, '');
  }

  #write(token: MarkedToken): string {
    switch (token.type) {
      case 'paragraph':
        return this.#inline(token.tokens);
      case 'heading':
        return `*${this.#inline(token.tokens.flatMap((inner) => (inner.type === 'strong' ? inner.tokens! : inner)))}*`;
      case 'strong':
        return `*${this.#inline(token.tokens)}*`;
      case 'em':
        return `_${this.#inline(token.tokens)}_`;
      case 'del':
        return token.raw.startsWith('~~') ? `~${this.#inline(token.tokens)}~` : this.#text(token.raw);
      case 'code':
        return codeBlock(token.text);
      case 'table':
        return codeBlock(token.raw.trim());
      case 'codespan':
        return `\`${inert(token.text)}\``;
      case 'blockquote':
        return prefixed(this.blocks(token.tokens, '\n'), '> ', '> ');
      case 'list':
        return token.items.map((item, index) => this.#item(token, item, index)).join('\n');
      case 'link':
      case 'image':
        return link(token);
      case 'br':
        return '\n';
      case 'text':
        return token.tokens ? this.#inline(token.tokens) : this.#text(token.raw);
      case 'escape':
        return this.#text(token.text);
      default:
        return this.#text(token.raw.trimEnd());
    }
  }

  #item({ ordered, start }: Tokens.List, { task, checked, tokens }: Tokens.ListItem, index: number): string {
    const marker = task ? (checked ? '☑' : '☐') : ordered ? `${Number(start) + index}.` : '•';
    return prefixed(this.blocks(tokens, '\n'), `${marker} `, '    ');
  }

  #text(text: string): string {
    return this.#mentions ? inert(text).replace(this.#mentions, '<$1>') : inert(text);
  }
}

/** Code blocks stay at the margin, where the splitter sees their fences. */
function prefixed(text: string, first: string, rest: string): string {
  let inCode = false;
  const lines = text.split('\n').map((line, index) => {
    if (line === '```') inCode = !inCode;
    if (line === '```' && !index) return `${first}\n${line}`;
    return inCode || line === '```' ? line : (index ? rest : first) + line;
  });
  return lines.join('\n');
}

function link({ href, text, raw }: Tokens.Link | Tokens.Image): string {
  const target = escape(href.replaceAll('|', '%7C'));
  const live = !text || text === href ? `<${target}>` : `<${target}|${inert(text.replace(/\s+/g, ' '))}>`;
  return /^(https?:\/\/|mailto:)\S+$/i.test(href) && live.length <= MAX_LINK_LENGTH ? live : inert(raw);
}

/** What a person typed, from the form in which Slack sends it. Mentions of people stay as `<@U123>`. */
export const fromMrkdwn = (text: string): string =>
  text
    .replace(/<([^<>@#!|][^<>|]*)(?:\|([^<>]*))?>/g, (_, url: string, label?: string) =>
      !label || url.endsWith(label) ? (label ?? url) : `${label} (${url})`,
    )
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&');
