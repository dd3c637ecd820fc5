import { HarnessError } from '../common/harness-error.js';
import { toJson, type Json } from '../common/json.js';
import { checkOptions, nameShape, shapes } from '../common/shape.js';
import { rulesShape } from '../permissions/rule-policy.js';
import { blobsOf, tenantValuesOf } from '../session/blobs.js';
import type { ChildOptions, Services } from '../session/scope.js';
import type { Session } from '../session/session.js';
import type { TurnState } from '../session/state.js';
import type { ChildAgent, Limits, SessionInfo } from '../session/types.js';
import type { LiveSession } from './live-session.js';
import type { Runtime } from './runtime.js';
import { sessionHandle } from './session-handle.js';

const MAX_DEPTH = 8;

const childShape = shapes.object({
  role: nameShape,
  instructions: shapes.string,
  tools: shapes.list(shapes.string),
  permissions: rulesShape,
  background: shapes.boolean,
});

/** What one plugin can reach from one session. */
export function servicesOf(runtime: Runtime, live: LiveSession, plugin: string, context: Json | undefined): Services {
  const { key, state } = live.log;
  const session: SessionInfo = {
    id: key.id,
    tenant: key.tenant,
    context: context === undefined ? undefined : toJson(context),
  };
  if (state.lineage)
    Object.assign(session, {
      parentId: state.lineage.parentId,
      rootId: state.lineage.rootId,
      depth: state.lineage.agents.length,
      background: state.lineage.background,
    });
  const blobs = blobsOf(runtime.store, key);
  return {
    session,
    self: sessionHandle(runtime, key, state.uid ? { uid: state.uid } : {}),
    parent:
      state.lineage && sessionHandle(runtime, { ...key, id: state.lineage.parentId }, { uid: key.id.split('/')[0] }),
    values: tenantValuesOf(runtime.store, key, plugin),
    blobs: {
      get: blobs.get,
      // A tool may outlive its session, whose blobs nothing would delete again.
      put: (content) =>
        live.log.state.uid === state.uid
          ? blobs.put(content)
          : Promise.reject(new HarnessError('not_found', `Session "${key.id}" has been deleted.`)),
    },
    child: (name, options = {}) => runtime.use(key, (current) => childOf(runtime, current, name, options, context)),
    resource: (name, create) => runtime.resource(name, create),
    storePaths: runtime.store.paths ?? [],
    configPaths: live.configPaths,
    warn: (message) => live.emit('warning', { message }),
  };
}

async function childOf(
  runtime: Runtime,
  parent: LiveSession,
  name: string,
  options: ChildOptions,
  context: Json | undefined,
): Promise<Session> {
  checkOptions(options, childShape, 'child');
  const { background = false, ...agent } = options;
  const { key } = parent.log;
  let id = '';
  await parent.log.transact(({ uid, lineage, children, turn }) => {
    if (!uid) throw new HarnessError('not_found', `Session "${key.id}" has been deleted.`);
    if ((lineage?.agents.length ?? 0) >= MAX_DEPTH)
      throw new HarnessError('invalid_options', `Child sessions nest ${MAX_DEPTH} deep at most.`);
    // The parent's uid keeps a child apart from any session that a host may name.
    checkOptions((id = `${uid}/${name}`), nameShape, "A child's name");
    const known = children.has(id) && (background || !turn || turn.children.has(id));
    return known ? [] : [{ type: 'child.created', id, background }];
  });
  const { lineage, turn } = parent.log.state;
  const limits = background && turn ? leftOf(turn) : lineage?.limits;
  const agents = [...(lineage?.agents ?? []), toJson<ChildAgent>(agent)];
  const origin = {
    context,
    lineage: {
      parentId: key.id,
      rootId: lineage?.rootId ?? key.id,
      agents,
      ...(background && { background }),
      ...(limits && { limits }),
    },
  };
  return sessionHandle(runtime, { ...key, id }, origin, (waiting) => parent.idle(waiting));
}

function leftOf({ limits, steps, usage, elapsedMs }: TurnState): Limits {
  const spent = {
    steps,
    tokens: usage.inputTokens + usage.outputTokens,
    costUsd: usage.costUsd ?? 0,
    timeMs: elapsedMs,
  };
  return Object.fromEntries(
    (Object.keys(limits) as (keyof Limits)[]).map((name) => [name, Math.max(0, limits[name]! - spent[name])]),
  );
}
