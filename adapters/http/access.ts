import { HarnessError, type Harness, type Session, type SessionView } from 'turnkeep';
import type { Access, Identity, ServiceOptions, Visit } from './options.js';

const RANKS: unknown[] = ['read', 'write', 'manage'];

/** An identity, with the harness of its tenant. */
export interface Caller {
  harness: Harness;
  identity: Identity;
  options: ServiceOptions;
  /** Aborts when the client no longer waits for the answer. */
  signal?: AbortSignal;
}

/** A session that a caller has been let into. */
export interface Entered extends Caller {
  session: Session;
  view: SessionView;
  visit: Visit;
  access: Access;
}

export const callerOf = (harness: Harness, identity: Identity, options: ServiceOptions): Caller => ({
  harness: identity.tenant === undefined ? harness : harness.tenant(identity.tenant),
  identity,
  options,
});

export const noSession = (id: string): Error => new HarnessError('not_found', `There is no session "${id}".`);

/** The view of a session that doesn't exist, which is also what a stranger sees of one that does. */
export const blankView = (id: string): SessionView => ({
  id,
  status: 'idle',
  phase: 'idle',
  revision: 0,
  pending: [],
  queue: [],
  usage: { inputTokens: 0, outputTokens: 0, cachedTokens: 0 },
  tokens: { system: 0, tools: 0, task: 0, working: 0, archive: 0 },
  plugins: {},
});

/** Whoever made one of these first would own what the host, a workflow or a parent later puts into it. */
export const isReserved = (id: string): boolean => id.includes('/');

/** What the caller may do with a session that exists. */
export async function accessTo(
  { identity, options }: Caller,
  { id, owner }: { id: string; owner?: string },
): Promise<Access | undefined> {
  const owns = owner === identity.actor.id;
  if (owns && !isReserved(id)) return 'manage';
  const given = await options.share?.({ ...identity, sessionId: id, owner });
  const shared = given === true ? 'write' : RANKS.includes(given) ? (given as Access) : undefined;
  // Deleting or rewinding a workflow's session would let its run start over.
  return owns && shared !== 'manage' ? 'write' : shared;
}

export const accessToView = async (caller: Caller, view: SessionView): Promise<Access | undefined> =>
  view.revision ? accessTo(caller, view) : undefined;

/** Nothing if the session is hidden from the caller, or missing and not to be created. */
export async function enter(caller: Caller, id: string, creates = false): Promise<Entered | undefined> {
  const { harness, identity, options } = caller;
  const view = await harness.session(id).view();
  const isNew = creates && !view.revision && !isReserved(id);
  let access = isNew ? 'manage' : await accessToView(caller, view);
  if (!access) return undefined;
  if (isReserved(id) && (await isChild(harness, id))) access = 'read';
  const visit = { ...identity, sessionId: id, owner: view.owner };
  // `undefined` would leave the last writer's context in place.
  const context =
    options.context && creates && access !== 'read' ? ((await options.context(visit)) ?? null) : undefined;
  // The handle checks the owner again as it writes, since someone else may create the session meanwhile.
  const session = harness.session(id, { context, owner: isNew ? identity.actor.id : view.owner });
  return { ...caller, session, view, visit, access };
}

/** Only its parent drives a child, whose requests reach the root. */
async function isChild(harness: Harness, id: string): Promise<boolean> {
  const entries = harness.session(id).entries();
  for await (const first of entries) return first.type === 'session.created' && !!first.lineage;
  return false;
}

export function need({ access, session }: Entered, needed: Access): void {
  if (RANKS.indexOf(access) < RANKS.indexOf(needed))
    throw new HarnessError(
      'forbidden',
      `That takes "${needed}" access to session "${session.id}", and you have "${access}".`,
    );
}
