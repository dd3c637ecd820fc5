import { brief, hasColour, paintFor, type Paint } from './text.js';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const CLEAR_LINE = '\r\x1b[K';

/** Scrolling output, with a status line under it while work goes on. Callers make their text safe. */
export class Screen {
  readonly paint: Paint;
  readonly hasColour: boolean;
  readonly #stream: NodeJS.WriteStream;
  /** How many newlines the output ends with. */
  #newlines = 1;
  #status: (() => string) | undefined;
  #statusShown = false;
  #timer: NodeJS.Timeout | undefined;
  #held: string[] | undefined;
  #frame = 0;

  constructor(stream: NodeJS.WriteStream) {
    this.#stream = stream;
    this.paint = paintFor(stream);
    this.hasColour = hasColour(stream);
  }

  get width(): number {
    return this.#stream.columns || 100;
  }

  write(text: string): void {
    if (!text) return;
    const ending = text.length - text.split('').findLastIndex((character) => character !== '\n') - 1;
    this.#newlines = ending === text.length ? this.#newlines + ending : ending;
    if (this.#held) return void this.#held.push(text);
    this.#stream.write(this.#statusShown ? CLEAR_LINE + text : text);
    this.#statusShown = false;
  }

  /** Writes whole lines, from the start of one. */
  lines(lines: string[]): void {
    if (lines.length) this.write(`${this.#newlines ? '' : '\n'}${lines.join('\n')}\n`);
  }

  /** Leaves exactly one blank line. */
  gap(): void {
    this.write('\n'.repeat(Math.max(0, 2 - this.#newlines)));
  }

  /** Keeps output back while someone else has the cursor, who leaves it at the start of a line. */
  async lend<T>(work: () => Promise<T>): Promise<T> {
    this.status(undefined);
    const held: string[] = (this.#held = []);
    this.#newlines = 1;
    try {
      return await work();
    } finally {
      this.#held = undefined;
      this.#stream.write(held.join(''));
    }
  }

  status(text: (() => string) | undefined): void {
    if (!this.#stream.isTTY || process.env.TERM === 'dumb') return;
    this.#status = text;
    if (text) return void (this.#timer ??= setInterval(() => this.#draw(), 80).unref());
    this.#timer = void clearInterval(this.#timer);
    if (this.#statusShown) this.#stream.write(CLEAR_LINE);
    this.#statusShown = false;
  }

  #draw(): void {
    if (!this.#status || !this.#newlines) return;
    const spinner = this.paint('cyan', SPINNER[this.#frame++ % SPINNER.length]!);
    this.#stream.write(`${CLEAR_LINE}${spinner} ${this.paint('dim', brief(this.#status(), this.width - 4))}`);
    this.#statusShown = true;
  }
}
