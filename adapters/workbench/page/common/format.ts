import type { Usage } from 'turnkeep';

const NONE = '–';
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

export const amount = (value: number): string => compact.format(value).replace('K', 'k');
export const counted = (value: number, noun: string): string => `${amount(value)} ${noun}${value === 1 ? '' : 's'}`;
export const percent = (rate?: number): string => (rate === undefined ? NONE : `${Math.floor(rate * 100 + 1e-9)}%`);
export const dollars = (usd?: number): string => (usd === undefined ? NONE : `$${usd.toFixed(usd && usd < 1 ? 4 : 2)}`);

export function duration(ms?: number): string {
  if (ms === undefined) return NONE;
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  return ms < 3_600_000 ? `${(ms / 60_000).toFixed(1)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}

export function ago(at: number): string {
  const minutes = Math.floor((Date.now() - at) / 60_000);
  if (minutes < 1) return 'now';
  if (minutes < 60) return `${minutes} min`;
  return minutes < 1440 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / 1440)} d`;
}

export const spending = ({ inputTokens, outputTokens, costUsd }: Usage): string =>
  counted(inputTokens + outputTokens, 'token') + (costUsd === undefined ? '' : ` · ${dollars(costUsd)}`);

export const asText = (value: unknown): string =>
  typeof value === 'string' ? value : (JSON.stringify(value, undefined, 2) ?? '');

/** Spells out controls and invisible marks, with which a command could look like another one. */
export const visible = (text: string): string =>
  text.replace(/(?![\t\n]|\r\n)[\p{Cc}\p{Cf}]/gu, (mark) => `\\u{${mark.codePointAt(0)!.toString(16)}}`);
