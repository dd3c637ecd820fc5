/**
 * A Slack bot on Bolt, over HTTP or Socket Mode.
 * @packageDocumentation
 */

export type { ApprovalAttempt, ChatFile, ChatMessage, ChatOptions, ChatThread } from '../chat/index.js';
export { slackBot, type SlackBot, type SlackOptions } from './bot.js';
export type { Mentions } from './markup.js';
export type { SlackToken } from './teams.js';
