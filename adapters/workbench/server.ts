import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { checkOptions, HarnessError, messageOf, shapes, type Harness, type Shape } from 'turnkeep';
import { createHandler, toNodeListener } from 'turnkeep/http';
import { failureOf, statusOf } from '../http/errors.js';
import { loadAssets } from './assets.js';
import { hasToken, isLocal, SAFE_HEADERS } from './guard.js';
import { createReads } from './reads.js';
import { RunTracker } from './run-tracker.js';

export interface WorkbenchOptions {
  /** Default: any free one. */
  port?: number;
}

/** A workbench that is listening. */
export interface Workbench {
  /** The link to open. It holds the token, so whoever has it can read every session and run the agent. */
  url: string;
  /** Stops serving, and makes the token useless. Turns go on. Closing the harness does this too. */
  close(): Promise<void>;
}

const ACTOR = { id: 'workbench', name: 'Workbench' };
const SERVICE = { share: () => 'manage' as const, exposeErrors: true };

const harnessShape: Shape = {
  accepts: (value) => typeof (value as Harness | undefined)?.listSessions === 'function',
  title: 'a harness, as from createHarness()',
};
const optionsShape = shapes.object({
  port: { type: 'integer', minimum: 0, maximum: 65_535, title: 'a whole number from 0 to 65535' },
});

/** Serves the workbench on 127.0.0.1, behind a random token. It shows all sessions of the harness's tenant. */
export async function startWorkbench<Context>(
  harness: Harness<Context>,
  options: WorkbenchOptions = {},
): Promise<Workbench> {
  checkOptions(harness, harnessShape, 'The first argument of startWorkbench');
  checkOptions(options, optionsShape, 'startWorkbench');
  const token = randomBytes(32).toString('base64url');
  const tracker = new RunTracker();
  const route = await createRouter(harness as Harness, token, tracker);
  const listener = toNodeListener((request) => route(request).catch(refusal));
  const server = createServer((request, response) =>
    listener(request, response.setHeaders(new Map(Object.entries(SAFE_HEADERS)))),
  );
  await once(server.listen(options.port ?? 0, '127.0.0.1'), 'listening').catch((cause: unknown) => {
    const message = `The workbench can't listen (${messageOf(cause)}). Give another port, or none.`;
    throw new HarnessError('invalid_options', message, { cause });
  });

  const stopTracking = tracker.follow(harness as Harness);
  let closed: Promise<void> | undefined;
  const close = () =>
    (closed ??= new Promise((resolve) => {
      stopTracking();
      server.close(() => resolve()).closeAllConnections();
    }));
  harness.onClosing(close);
  // A browser sends no fragment to any server, not even as a referrer.
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/#token=${token}`, close };
}

async function createRouter(harness: Harness, token: string, tracker: RunTracker) {
  const assets = await loadAssets();
  const reads: Record<string, (query: never) => Promise<unknown>> = createReads(harness, tracker);
  const agent = createHandler(harness, { ...SERVICE, authorize: () => ({ actor: ACTOR }) });

  return async (request: Request): Promise<Response> => {
    if (!isLocal(request))
      throw new HarnessError('forbidden', 'The workbench answers only its own page, at 127.0.0.1.');
    const { pathname, searchParams } = new URL(request.url);
    const asset = request.method === 'GET' && assets.get(pathname);
    if (asset) return asset();
    if (!hasToken(request, token))
      throw new HarnessError('unauthorized', 'Open the link that the workbench gave at its start.');
    if (pathname === '/api/agent') return agent(request);
    const name = /^\/api\/(\w+)$/.exec(pathname)?.[1] ?? '';
    if (request.method !== 'GET' || !Object.hasOwn(reads, name))
      throw new HarnessError('not_found', 'There is no such page.');
    return Response.json({ value: await reads[name]!(Object.fromEntries(searchParams) as never) });
  };
}

function refusal(thrown: unknown): Response {
  const error = failureOf(thrown, SERVICE);
  return Response.json({ error }, { status: statusOf(error.code) });
}
