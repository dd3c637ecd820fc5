import { shapes, type Actor, type Awaitable, type PendingRequest, type Shape } from 'turnkeep';
import type { ChatMessage, ChatThread } from './platform.js';

/** Someone who wants to approve or deny a request. */
export interface ApprovalAttempt {
  actor: Actor;
  /** Whose turn made the request. */
  requester?: Actor;
  request: PendingRequest;
  thread: ChatThread;
}

/** Options that hold on every platform. */
export interface ChatOptions<Context = unknown> {
  /** Who may use the bot: user ids, or a test of each message. Default: all but people of other organisations. */
  users?: string[] | ((message: ChatMessage) => Awaitable<boolean>);
  /** Who may approve and deny, in place of the requester: user ids, or a test. Questions are always the requester's. */
  approvers?: string[] | ((attempt: ApprovalAttempt) => Awaitable<boolean>);
  /** Whose messages in the bot's threads count without a mention. Default: `participants`, who have spoken to it there. */
  followUps?: 'participants' | 'anyone' | 'none';
  /** The session's context, from this message's turn on. */
  context?: (message: ChatMessage) => Awaitable<Context>;
  /** The time between streaming edits, which a tenant's threads in this process share. Default: 1,500. */
  editIntervalMs?: number;
  /** The most for one attachment. Default: 20 MiB. */
  maxFileBytes?: number;
  /** How often to look for turns that a dead process has left. Default: 10,000. */
  recoverEveryMs?: number;
}

const people = shapes.orFunction({ ...shapes.list(shapes.string), title: 'a list of user ids, or a function' });

/** The shapes of {@link ChatOptions}, for a platform that adds options of its own. */
export const chatOptionShapes: Record<keyof ChatOptions, Shape> = {
  users: people,
  approvers: people,
  followUps: shapes.oneOf('participants', 'anyone', 'none'),
  context: shapes.function,
  editIntervalMs: shapes.delay,
  maxFileBytes: { ...shapes.count, maximum: 50 * 2 ** 20, title: 'a number of bytes, up to 50 MiB' },
  recoverEveryMs: shapes.delay,
};
