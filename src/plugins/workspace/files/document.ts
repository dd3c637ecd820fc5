import { isUtf8 } from 'node:buffer';
import { markOf } from './encoding.js';

/**
 * A text file as a string of its own code units: bytes, or UTF-16 units after such a mark. Changing that string and
 * turning it back keeps every other byte, whatever the encoding is.
 */
export interface Document {
  units: string;
  /** Whether the encoding is known, so that any text can be written in it. */
  unicode: boolean;
  toUnits(text: string): string;
  toBytes(units: string): Buffer;
}

export function openDocument(bytes: Buffer): Document {
  const { encoding, bom } = markOf(bytes);
  const body = bytes.subarray(bom.length);
  if (encoding === 'utf-8') {
    return {
      units: body.toString('latin1'),
      unicode: isUtf8(body),
      toUnits: (text) => Buffer.from(text).toString('latin1'),
      toBytes: (units) => Buffer.concat([bom, Buffer.from(units, 'latin1')]),
    };
  }
  const whole = body.length - (body.length % 2);
  const inOrder = (pairs: Buffer) => (encoding === 'utf-16be' ? Buffer.from(pairs).swap16() : pairs);
  return {
    units: inOrder(body.subarray(0, whole)).toString('utf16le'),
    unicode: true,
    toUnits: (text) => text,
    toBytes: (units) => Buffer.concat([bom, inOrder(Buffer.from(units, 'utf16le')), body.subarray(whole)]),
  };
}

export const LINE_END = /\r\n|\n|\r/g;

export const withLf = (text: string): string => text.replace(/\r\n?/g, '\n');

export const isAscii = (text: string): boolean => !/[\u0080-\uffff]/.test(text);

export function countLines(text: string, from = 0, to = text.length): number {
  let count = 0;
  for (let at = text.indexOf('\n', from); at >= 0 && at < to; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

/** The bytes of new content for a file, with the mark, the encoding and the line ends that it had. */
export function overwrite(before: Buffer, content: string): Buffer {
  const document = openDocument(before);
  if (!document.unicode && !isAscii(content)) {
    throw new Error(
      'the file is not UTF-8, so writing this text would change its encoding. Use edit_file with ASCII text, or convert the file first.',
    );
  }
  const ends = new Set(document.units.match(LINE_END));
  const text = content.replace(/^\ufeff/, '');
  return document.toBytes(
    document.toUnits(ends.size === 1 && !text.includes('\r') ? text.replaceAll('\n', [...ends][0]!) : text),
  );
}
