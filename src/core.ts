// The public API of the core. The workflow runner, which the root export adds, is built on this alone.

export { createHarness, type Harness, type SessionOptions, type SessionSummary } from './harness/harness.js';
export { optionsShape, type HarnessOptions, type PerSession } from './harness/options.js';
export { definePlugin, roleShape, type Plugin, type Role, type SetupScope } from './harness/plugin.js';
export type { ApprovalHandler, ToolSettings } from './turn/host.js';

export { followChild } from './tools/follow-child.js';
export { OutcomeUnknown } from './tools/call-host.js';
export { createToolRegistry, type ToolRegistry } from './tools/registry.js';
export {
  defineTool,
  type Preparation,
  type Tool,
  type ToolContext,
  type ToolDefinition,
  type Tools,
  type WaitRequest,
} from './tools/tool.js';

export type { Matcher, PermissionPolicy, PermissionQuery, Target, ToolTraits } from './permissions/policy.js';
export { createPermissionPolicy } from './permissions/rule-policy.js';
export { matchesWildcard } from './permissions/rule.js';

export { createContextStrategy, type ContextOptions } from './context/default-strategy.js';
export type { ContextBudget, ContextStrategy, ContextView, ModelCapacity, SideModel } from './context/strategy.js';

export type { RetryOptions } from './model/failure.js';
export type { ModelSettings } from './model/request.js';
export type { ModelInfo, ModelInfoSource } from './model/target.js';

export type { Blobs, TenantValues } from './session/blobs.js';
export type {
  ContextEdit,
  Ending,
  Entry,
  Fact,
  Input,
  Lineage,
  NoteReason,
  Outcome,
  Review,
} from './session/entries.js';
export type { EventFields, EventType, HarnessEvent, Subscribe } from './session/events.js';
export {
  applyFrame,
  type Change,
  type Frame,
  type Item,
  type ItemPage,
  type Projection,
  type Watched,
} from './session/frames.js';
export type { HistoryItem } from './session/history.js';
export type { CallFields, Hook, Hooks, StateChange } from './session/hooks.js';
export { memoryStore } from './session/memory-store.js';
export { outputText } from './session/messages.js';
export type {
  CallPart,
  FilePart,
  PartOptions,
  ReplyPart,
  ResultPart,
  StoredMessage,
  TextPart,
  ToolOutput,
  UserPart,
} from './session/messages.js';
export type { ChildOptions, PluginState, Scope } from './session/scope.js';
export type { CallOptions, ModelRequest, Session, SubmitOptions, WatchOptions } from './session/session.js';
export type { Commit, SessionKey, SessionQuery, SessionRecord, SessionStore, StoredStatus } from './session/store.js';
export type {
  Actor,
  Answer,
  CallStatus,
  ChildAgent,
  Decision,
  Effect,
  LimitName,
  Limits,
  PendingRequest,
  PermissionMode,
  PermissionRules,
  Receipt,
  RewindReport,
  Rule,
  SessionInfo,
  SessionView,
  TurnResult,
  Usage,
  WhenBusy,
} from './session/types.js';

export { HarnessError, messageOf, type ErrorCode } from './common/harness-error.js';
export type { Awaitable, Json, JsonObject } from './common/json.js';
export { compileSchema, type CompiledSchema, type JsonSchema, type Parsed, type Schema } from './common/schema.js';
export { importPeer } from './common/peer.js';
export { checkOptions, shapes, type Shape } from './common/shape.js';
export { clipMiddle, estimateTokens } from './common/text.js';
