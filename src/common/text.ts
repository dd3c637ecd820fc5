/**
 * A token count that needs no tokenizer. ASCII runs at about four characters a token; each further UTF-8 byte adds
 * 0.4, which puts Chinese at about one token a character.
 */
export const estimateTokens = (text: string): number =>
  Math.ceil(text.length / 4 + (Buffer.byteLength(text) - text.length) * 0.4);

/**
 * Cuts the middle out of `text`, so that about `maxTokens` remain.
 * `marker` words the gap, given the offsets of the characters left out.
 */
export function clipMiddle(
  text: string,
  maxTokens: number,
  marker = (from: number, to: number) => `[${to - from} characters left out]`,
): string {
  if (text.length <= maxTokens / 2 || estimateTokens(text) <= maxTokens) return text;
  const from = fitting(maxTokens / 2, (length) => text.slice(0, length));
  const to = text.length - fitting(maxTokens / 2, (length) => text.slice(-length));
  // Joining copies the two ends. A bare slice would keep the whole text alive.
  return [text.slice(0, from), marker(from, to), text.slice(to)].join('\n').toWellFormed();
}

function fitting(tokens: number, take: (length: number) => string): number {
  let length = Math.floor(tokens * 4);
  while (length > 1 && estimateTokens(take(length)) > tokens) length = Math.floor(length * 0.9);
  return Math.max(1, length);
}

/** The candidate that `word` is most likely a misspelling of, if any is close. */
export function closest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let least = Math.max(2, word.length / 3) + 0.5;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) > least) continue;
    const distance = editDistance(word.toLowerCase(), candidate.toLowerCase());
    if (distance < least) [best, least] = [candidate, distance];
  }
  return best;
}

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++)
      next.push(Math.min(next[j]! + 1, row[j + 1]! + 1, row[j]! + Number(a[i] !== b[j])));
    row = next;
  }
  return row.at(-1)!;
}
