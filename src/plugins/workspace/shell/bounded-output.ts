import { StringDecoder } from 'node:string_decoder';

const HEAD_BYTES = 16_000;
const TAIL_BYTES = 32_000;

/** Keeps the start and the end of a stream of any size, and allocates nothing while it flows. */
export class BoundedOutput {
  readonly #decoder = new StringDecoder();
  readonly #head = Buffer.allocUnsafe(HEAD_BYTES);
  /** A ring: the byte at offset `n` after the head is at `n % TAIL_BYTES`. */
  readonly #tail = Buffer.allocUnsafe(TAIL_BYTES);
  #length = 0;

  write(chunk: Uint8Array): void {
    for (let from = 0; from < chunk.length;) {
      const inHead = this.#length < HEAD_BYTES;
      const buffer = inHead ? this.#head : this.#tail;
      const at = inHead ? this.#length : (this.#length - HEAD_BYTES) % TAIL_BYTES;
      const piece = chunk.subarray(from, from + buffer.length - at);
      buffer.set(piece, at);
      from += piece.length;
      this.#length += piece.length;
    }
  }

  /** What came since the last take, with a note where the middle is missing. Half a character waits, unless `last`. */
  take(last: boolean): string {
    const afterHead = Math.max(0, this.#length - HEAD_BYTES);
    let text = this.#decoder.write(this.#head.subarray(0, this.#length));
    if (afterHead <= TAIL_BYTES) {
      text += this.#decoder.write(this.#tail.subarray(0, afterHead));
    } else {
      const oldest = afterHead % TAIL_BYTES;
      text += this.#decoder.end();
      text += `\n[${afterHead - TAIL_BYTES} bytes left out. To see them, filter the output or redirect it to a file.]\n`;
      text += this.#decoder.write(Buffer.concat([this.#tail.subarray(oldest), this.#tail.subarray(0, oldest)]));
    }
    this.#length = 0;
    return last ? text + this.#decoder.end() : text;
  }
}
