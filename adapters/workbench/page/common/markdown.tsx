import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import { h, type ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';

/** Some Markdown takes quadratic time to parse. Past these bounds, text is shown as it is. */
const MAX_LENGTH = 100_000;
const MAX_PARAGRAPH = 10_000;
const MAX_MARKS = 400;
const TOO_DEEP = /^(?:[ \t]*(?:>|[-*+] |\d+[.)] )){20}/m;

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: '\u00a0' };

class BoundedLexer extends Lexer {
  override inlineTokens(text: string, tokens: Token[] = []): Token[] {
    const marks = text.match(/[*_~[<]/g)?.length ?? 0;
    if (text.length <= MAX_PARAGRAPH && marks <= MAX_MARKS) return super.inlineTokens(text, tokens);
    tokens.push({ type: 'escape', raw: text, text });
    return tokens;
  }
}

/** Tokens become elements and text nodes, so no part of the text is ever parsed as HTML. */
export function Markdown({ text }: { text: string }) {
  return useMemo(() => <div class="prose">{parse(text)}</div>, [text]);
}

function parse(text: string): ComponentChildren {
  const plain = <p class="verbatim">{text}</p>;
  if (text.length > MAX_LENGTH || TOO_DEEP.test(text)) return plain;
  try {
    return draw(new BoundedLexer({ gfm: true, breaks: true }).lex(text));
  } catch {
    return plain;
  }
}

const draw = (tokens: Token[]): ComponentChildren => tokens.map((token) => drawOne(token as MarkedToken));

function drawOne(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case 'space':
      return null;
    case 'def':
      return <p class="verbatim muted">{token.raw.trimEnd()}</p>;
    case 'paragraph':
      return <p>{draw(token.tokens)}</p>;
    case 'heading':
      return h(`h${Math.min(token.depth + 2, 6)}`, null, draw(token.tokens));
    case 'blockquote':
    case 'strong':
    case 'em':
    case 'del':
      return h(token.type, null, draw(token.tokens));
    case 'br':
    case 'hr':
      return h(token.type, null);
    case 'code':
      return <pre class="code">{token.text}</pre>;
    case 'codespan':
      return <code>{token.text}</code>;
    case 'checkbox':
      return token.checked ? '☑ ' : '☐ ';
    case 'list': {
      const items = token.items.map((item) => <li>{draw(item.tokens)}</li>);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case 'table':
      return (
        <table>
          <thead>{row('th', token.header)}</thead>
          <tbody>{token.rows.map((cells) => row('td', cells))}</tbody>
        </table>
      );
    case 'link':
      return link(token, draw(token.tokens));
    case 'image':
      // Loading it would tell its server whatever the model has put into the address.
      return link(token, `[image: ${token.text || token.href}]`);
    case 'text':
      return token.tokens ? draw(token.tokens) : decoded(token.text);
    case 'html':
      return token.block ? <p class="verbatim">{token.raw.trimEnd()}</p> : token.raw;
    default:
      return token.text;
  }
}

const row = (tag: 'th' | 'td', cells: Tokens.TableCell[]) => (
  <tr>{cells.map(({ align, tokens }) => h(tag, { style: { textAlign: align } }, draw(tokens)))}</tr>
);

function link({ href, raw }: Tokens.Link | Tokens.Image, label: ComponentChildren): ComponentChildren {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return raw;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  );
}

const decoded = (text: string) => text.replace(/&(amp|lt|gt|quot|apos|nbsp);/g, (_, name: string) => ENTITIES[name]!);
