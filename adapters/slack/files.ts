import type { webApi } from '@slack/bolt';

const TIMEOUT_MS = 60_000;

/** A download that would fail the next time too. */
export class FileRefused extends Error {}

/** Slack serves files from `files.` before its API's host. A stand-in for Slack serves them itself. */
function fileOrigin(apiUrl: string): string {
  const { hostname, origin } = new URL(apiUrl);
  const domain = /(?:^|\.)(slack(?:-gov)?\.com)$/.exec(hostname)?.[1];
  return domain ? `https://files.${domain}` : origin;
}

/** Fetches a private file. The token goes to Slack's file host alone, so no redirect is followed. */
export async function download(
  { client, token }: { client: webApi.WebClient; token: string },
  url: string,
  { maxBytes, signal, fetch: send = fetch }: { maxBytes: number; signal: AbortSignal; fetch?: typeof fetch },
): Promise<Uint8Array> {
  if (URL.parse(url)?.origin !== fileOrigin(client.slackApiUrl))
    throw new FileRefused("The file isn't hosted by Slack.");
  const response = await send(url, {
    headers: { authorization: `Bearer ${token}` },
    redirect: 'manual',
    signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
  });
  if (response.status !== 200) {
    await response.body?.cancel();
    if (response.status >= 500 || response.status === 429) throw new Error(`Slack answered ${response.status}.`);
    throw new FileRefused(`Slack answered ${response.status}. Check that the app has the files:read scope.`);
  }
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
    if ((size += chunk.length) > maxBytes) throw new FileRefused(`The file is larger than maxFileBytes, ${maxBytes}.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
