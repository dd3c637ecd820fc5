import type { Screen } from './screen.js';
import { visible, widthOf } from './text.js';

/** A run without spaces is shown once it is this long, as in scripts that have none. */
const LONGEST_WORD = 60;

/** Shows streamed Markdown word by word: wrapped, and with headings, bold text and code in style. */
export class Prose {
  readonly #screen: Screen;
  #pending = '';
  #space = '';
  #column = 0;
  #indent = 0;
  #started = false;
  #marks = { fence: false, heading: false, bold: false, code: false };

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  add(delta: string): void {
    const tokens = (this.#pending + delta).replaceAll('\r\n', '\n').match(/\n|[ \t]+|[^ \t\n]+/g) ?? [];
    const last = tokens.at(-1) ?? '';
    const mayGrow = /[^ \t\n]$/.test(last) && (last.length < LONGEST_WORD || /[\r\ud800-\udbff]$/.test(last));
    this.#pending = mayGrow ? tokens.pop()! : '';
    for (const token of tokens) this.#take(token);
  }

  /** Ends the reply. */
  end(): void {
    if (this.#pending) this.#take(this.#pending);
    if (this.#started) this.#screen.gap();
    [this.#pending, this.#started, this.#marks.fence] = ['', false, false];
    this.#resetLine();
  }

  #take(token: string): void {
    if (token === '\n') {
      if (this.#started) this.#screen.write('\n');
      return this.#resetLine();
    }
    if (/^[ \t]/.test(token)) return void (this.#space += token);
    if (!this.#started) this.#screen.gap();
    this.#started = true;
    this.#word(visible(token));
  }

  #resetLine(): void {
    [this.#space, this.#column] = ['', 0];
    Object.assign(this.#marks, { heading: false, bold: false, code: false });
  }

  #word(word: string): void {
    const [screen, marks] = [this.#screen, this.#marks];
    let space = this.#space;
    const isFence = !this.#column && word.startsWith('```');
    if (!this.#column) {
      if (isFence) marks.fence = !marks.fence;
      marks.heading = !marks.fence && /^#{1,6}$/.test(word);
      this.#indent = space.length + (/^([-*+]|\d+\.)$/.test(word) ? word.length + 1 : 0);
    } else if (space && !marks.fence && this.#column + space.length + widthOf(word) >= screen.width) {
      screen.write('\n');
      [this.#column, space] = [0, ' '.repeat(this.#indent)];
    }
    screen.write(
      space + (isFence ? screen.paint('dim', word) : marks.fence ? screen.paint('cyan', word) : this.#styled(word)),
    );
    this.#column += space.length + widthOf(word);
    this.#space = '';
  }

  /** Without colour, the marks stay in the text. */
  #styled(word: string): string {
    const [{ paint, hasColour }, marks] = [this.#screen, this.#marks];
    if (!hasColour) return word;
    const parts = word.split(/(`|\*\*)/).map((part, index, all) => {
      // Stars inside a word, as in a glob or a power, are text.
      const opens =
        /^\W?$/.test(all[index - 1] ?? '') && /^[\p{L}\p{N}`]/u.test(all[index + 1] || all[index + 2] || '');
      if (part === '`') marks.code = !marks.code;
      else if (part === '**' && !marks.code && (marks.bold || opens)) marks.bold = !marks.bold;
      else return marks.code ? paint('cyan', part) : marks.bold || marks.heading ? paint('bold', part) : part;
      return '';
    });
    return parts.join('');
  }
}
