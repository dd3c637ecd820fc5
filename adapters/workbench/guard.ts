import { hash, timingSafeEqual } from 'node:crypto';

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // With no policy allowed, the browser itself refuses `innerHTML` and its like.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

/** For every response. */
export const SAFE_HEADERS = {
  'content-security-policy': POLICY.join('; '),
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'x-dns-prefetch-control': 'off',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'cache-control': 'no-store',
};

/** A site that points its own name at this machine still sends that name. The port is free, as a tunnel changes it. */
export function isLocal({ headers }: Request): boolean {
  const host = headers.get('host') ?? '';
  const origin = headers.get('origin');
  return /^(127\.0\.0\.1|localhost)(:\d+)?$/.test(host) && (origin === null || origin === `http://${host}`);
}

const digest = (text: string) => hash('sha256', text, 'buffer');

/** The token goes in a header, since a browser would send a cookie to every other port of this machine too. */
export const hasToken = ({ headers }: Request, token: string): boolean =>
  timingSafeEqual(digest(headers.get('authorization') ?? ''), digest(`Bearer ${token}`));
