import { StringDecoder } from 'node:string_decoder';

const HEAD_LENGTH = 16_000;
const TAIL_LENGTH = 32_000;

/** Keeps the start and the end of a stream of any size, as text. */
export class BoundedOutput {
  readonly #decoder = new StringDecoder();
  #head = '';
  #tail = '';
  #length = 0;

  write(chunk: Uint8Array): void {
    this.#append(this.#decoder.write(chunk));
  }

  end(): void {
    this.#append(this.#decoder.end());
  }

  /** What was written since the last take, with a note where the middle is missing. */
  take(): string {
    const tail = this.#tail.slice(-TAIL_LENGTH);
    const missing = this.#length - this.#head.length - tail.length;
    const note = `\n[${missing} characters left out. To see them, filter the output or redirect it to a file.]\n`;
    const text = [this.#head, tail].join(missing ? note : '');
    this.#head = this.#tail = '';
    this.#length = 0;
    return text.toWellFormed();
  }

  #append(text: string): void {
    const room = HEAD_LENGTH - this.#head.length;
    this.#length += text.length;
    this.#head += text.slice(0, room);
    const rest = text.slice(room);
    this.#tail = rest.length >= TAIL_LENGTH ? rest : this.#tail + rest;
    if (this.#tail.length > 4 * TAIL_LENGTH) this.#tail = this.#tail.slice(-TAIL_LENGTH);
  }
}
