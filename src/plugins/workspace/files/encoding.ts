const MARKS = [
  { encoding: 'utf-8', bom: Buffer.from([0xef, 0xbb, 0xbf]) },
  { encoding: 'utf-16le', bom: Buffer.from([0xff, 0xfe]) },
  { encoding: 'utf-16be', bom: Buffer.from([0xfe, 0xff]) },
] as const;

/** What a file's byte order mark says. With none it is read as UTF-8, and no other encoding is guessed. */
export const markOf = (bytes: Uint8Array): { encoding: (typeof MARKS)[number]['encoding']; bom: Buffer } =>
  MARKS.find(({ bom }) => bom.equals(bytes.subarray(0, bom.length))) ?? { encoding: 'utf-8', bom: Buffer.alloc(0) };

export const decode = (bytes: Uint8Array): string => new TextDecoder(markOf(bytes).encoding).decode(bytes);

export const isBinary = (head: Uint8Array): boolean =>
  markOf(head).encoding === 'utf-8' && head.subarray(0, 8192).includes(0);
