import { createClient, HarnessError } from 'turnkeep/client';
import type { Reads } from '../reads.js';

export type ReadName = keyof Reads;
export type Query<Name extends ReadName> = Parameters<Reads[Name]>[0];
export type Value<Name extends ReadName> = Awaited<ReturnType<Reads[Name]>>;

const TOKEN = 'turnkeep-token';

/** Moves the token out of the address, where a screenshot or a bookmark would show it. Storage is per port. */
export function takeToken(): boolean {
  const fields = new URLSearchParams(location.hash.slice(1));
  const token = fields.get('token');
  if (token === null) return false;
  localStorage.setItem(TOKEN, token);
  fields.delete('token');
  history.replaceState(null, '', `#${fields}`);
  return true;
}

const headers = () => ({ authorization: `Bearer ${encodeURIComponent(localStorage.getItem(TOKEN) ?? '')}` });

export const client = createClient({ url: '/api/agent', headers, retry: { attempts: 4 } });

export async function read<Name extends ReadName>(name: Name, query: Query<Name>): Promise<Value<Name>> {
  const url = `/api/${name}?${new URLSearchParams(query as Record<string, string>)}`;
  const response = await fetch(url, { headers: headers() }).catch((cause: unknown) => {
    throw new HarnessError('unreachable', "The workbench doesn't answer. Is it still running?", { cause });
  });
  const { value, error } = (await response.json()) as { value: Value<Name>; error?: HarnessError };
  if (error) throw new HarnessError(error.code, error.message);
  return value;
}
