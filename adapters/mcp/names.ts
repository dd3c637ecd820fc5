import { createHash } from 'node:crypto';

const MAX_NAME = 64;
const MAX_SERVER_NAME = 32;

const withHash = (safe: string, original: string, length: number) =>
  `${safe.slice(0, length - 9)}_${createHash('sha256').update(original).digest('hex').slice(0, 8)}`;

/** What a server's tools start with. It has no inner `__`, so `mcp__a__*` never matches another server's tools. */
export function prefixOf(server: string): string {
  const safe = server.replace(/[^A-Za-z\d-]+/g, '_').replace(/_$/, '');
  const name = safe && safe.length <= MAX_SERVER_NAME ? safe : withHash(safe, server, MAX_SERVER_NAME);
  return `mcp__${name.replace('__', '_')}__`;
}

/** A name that every provider accepts. It depends on no other tool, so it stays the same as lists change. */
export function aliasOf(server: string, tool: string): string {
  const name = prefixOf(server) + tool;
  const safe = name.replace(/[^\w-]/g, '_');
  return safe === name && name.length <= MAX_NAME ? name : withHash(safe, tool, MAX_NAME);
}
