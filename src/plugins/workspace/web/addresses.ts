import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

/** Gives the IP addresses of a host name. */
export type Resolver = (hostname: string) => string[] | Promise<string[]>;

export const systemResolver: Resolver = async (hostname) =>
  (await lookup(hostname, { all: true })).map(({ address }) => address);

const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');
const NAT64 = ipaddr.parseCIDR('64:ff9b::/96');

/** `public`, or the name of the special range that an address is in, such as `loopback`. */
export function classifyAddress(address: string): string {
  const parsed = ipaddr.process(address);
  if (parsed.kind() === 'ipv6' && parsed.match(NAT64)) {
    return classifyAddress(parsed.toByteArray().slice(-4).join('.'));
  }
  if (parsed.range() !== 'unicast') return parsed.range();
  return parsed.kind() === 'ipv4' || parsed.match(GLOBAL_IPV6) ? 'public' : 'reserved';
}

/** Whether a value is an IP address or a CIDR range. */
export const isRange = (value: unknown): boolean =>
  typeof value === 'string' && !!isIP(value.split('/')[0]!) && (ipaddr.isValid(value) || ipaddr.isValidCIDR(value));

function isWithin(address: string, range: string): boolean {
  const parsed = ipaddr.process(address);
  if (!range.includes('/')) return parsed.toString() === ipaddr.process(range).toString();
  const subnet = ipaddr.parseCIDR(range);
  return parsed.kind() === subnet[0].kind() && parsed.match(subnet);
}

/** The addresses of a host. Throws unless every one of them is public or allowed. */
export async function checkedAddresses(
  host: string,
  resolve: Resolver,
  allowPrivate: boolean | string[],
): Promise<string[]> {
  const addresses = isIP(host) ? [host] : await resolve(host);
  if (!addresses.length) throw new Error(`${host} has no address. Check its spelling.`);
  for (const address of addresses) {
    if (!isIP(address)) throw new Error(`The resolver gave ${JSON.stringify(address)}, which isn't an IP address.`);
    const kind = classifyAddress(address);
    if (kind === 'public' || allowPrivate === true) continue;
    if (allowPrivate && allowPrivate.some((range) => isWithin(address, range))) continue;
    throw new Error(
      `${host} is at a private address (${kind}), so it is refused. Use a public URL, or tell the user that this needs the fetch.allowPrivate option.`,
    );
  }
  return addresses;
}
