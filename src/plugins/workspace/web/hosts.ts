import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import { matchesWildcard, type Matcher } from 'turnkeep';

/** The one spelling of a URL that rules judge and that is requested: a normal host, no credentials, no fragment. */
export function normalUrl(text: string, base?: URL): URL {
  const url = URL.parse(text, base?.href);
  if (!url || !['http:', 'https:'].includes(url.protocol) || !/[^.]/.test(url.hostname)) {
    throw new Error(
      `${JSON.stringify(text)} isn't a web address. Give a full URL that starts with https:// or http://.`,
    );
  }
  const host = hostOf(url).replace(/(?<!\.)\.+$/, '');
  const spelling = isIP(host) ? ipaddr.process(host).toString() : host;
  const normal = URL.parse(`${url.protocol}//${isIP(spelling) === 6 ? `[${spelling}]` : spelling}`);
  if (!normal) throw new Error(`${JSON.stringify(url.hostname)} isn't a valid host. Check the URL.`);
  url.hostname = normal.hostname;
  url.username = url.password = url.hash = '';
  return url;
}

/** A URL's host name or address, without the brackets of IPv6. */
export const hostOf = (url: URL): string => url.hostname.replace(/^\[(.*)\]$/, '$1');

/**
 * Matches a rule's pattern, in any spelling, against a normal host. Rules know only hosts, so a pattern with a scheme,
 * port or path restricts its whole host and allows nothing.
 */
export const matchesHost: Matcher = (pattern, { value: host }, verdict) => {
  const written = isIP(pattern) === 6 ? `[${pattern}]` : pattern;
  if (verdict === 'allow' && /[/:@?#\\]/.test(written.replace(/^\[.*\]$/, ''))) return false;
  // 10.0.0.* speaks of addresses, and anyone can name a host 10.0.0.example.com.
  if (/^\d+\.[\d.*]+$/.test(written) && !isIP(host)) return false;
  return matchesWildcard(normalPattern(written), host);
};

function normalPattern(pattern: string): string {
  try {
    return hostOf(normalUrl(`http://${pattern.replace(/^[\w*]+:\/\//, '').replace(/:\*(?=\/|$)/, '')}`));
  } catch {
    // Wildcards within an address, such as 10.*.0.1, don't parse as a host.
    return pattern.toLowerCase();
  }
}
