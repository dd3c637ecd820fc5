/**
 * A bot for any chat platform: threads as sessions, streamed replies, and requests as buttons.
 * @packageDocumentation
 */

export { chatBot, type ChatBot } from './bot.js';
export { chatOptionShapes, type ApprovalAttempt, type ChatOptions } from './options.js';
export type {
  ChatButton,
  ChatFile,
  ChatMessage,
  ChatPlatform,
  ChatPost,
  ChatPosted,
  ChatPress,
  ChatQuote,
  ChatThread,
} from './platform.js';
export { splitMessage } from './split.js';
