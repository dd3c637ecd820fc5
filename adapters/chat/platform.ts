import type { Actor } from 'turnkeep';

/** A conversation on a platform. It is one session. */
export interface ChatThread {
  /** The team, workspace or server. */
  tenant: string;
  /** Unique in the tenant. Any process must be able to post to the thread from this alone. */
  id: string;
}

/** An attachment that hasn't been fetched. It is stored, so it holds no secret. */
export interface ChatFile {
  name: string;
  mediaType: string;
  /** Whatever `download` needs. */
  ref: string;
}

/** What a person wrote. */
export interface ChatMessage {
  thread: ChatThread;
  /** The command id. Each delivery of one message must have the same. */
  id: string;
  author: Actor;
  /** Plain text, without the mention of the bot. */
  text: string;
  files?: ChatFile[];
  /** Whether it mentions the bot or is a direct message. Any other message counts only as a follow-up. */
  addressed: boolean;
  /** Whether the thread may hold earlier messages that the bot should read first. */
  midThread?: boolean;
  /** Whether the author belongs to another organisation. */
  external?: boolean;
}

/** A press of one of the bot's buttons. */
export interface ChatPress {
  thread: ChatThread;
  actor: Actor;
  /** The button's `value`. */
  value: string;
  /** Whether the actor belongs to another organisation. */
  external?: boolean;
}

/** A button on a post. `label` is plain text, and `value` has 64 bytes at most. */
export interface ChatButton {
  label: string;
  value: string;
  style?: 'primary' | 'danger';
}

/** One message of the bot. */
export interface ChatPost {
  /** Names the post and its content. A platform with `find` keeps it with the message, out of sight. */
  tag: string;
  /** One of the pages that `format` gave. It is empty if there is only a `status`. */
  text: string;
  /** Small print in plain text: tool activity, a verdict, or why the turn ended. */
  status?: string;
  /** Whom the `status` ends with, as in "Approved by". */
  person?: Actor;
  buttons: ChatButton[];
}

/** A post that is in a thread. */
export interface ChatPosted {
  id: string;
  tag: string;
}

/** An earlier message of a thread. */
export interface ChatQuote {
  id: string;
  author: Actor;
  text: string;
}

/** What a chat platform supplies. Its methods make one attempt each: the bot paces and retries them. */
export interface ChatPlatform {
  /** Names the plugin, and starts each session id. */
  name: string;
  /** Turns Markdown into the platform's escaped markup, in pages that each fit one message. */
  format(markdown: string): string[];
  /** Resolves to the id of the new message. */
  post(thread: ChatThread, post: ChatPost): Promise<string>;
  edit(thread: ChatThread, id: string, post: ChatPost): Promise<unknown>;
  remove(thread: ChatThread, id: string): Promise<unknown>;
  /**
   * The bot's own posts in a thread, at least those since that time. Without it, posts are recorded in the session,
   * and a crash between a post and its record doubles that post.
   */
  find?(thread: ChatThread, since: number): Promise<ChatPosted[]>;
  /** What others wrote between two messages, oldest first. */
  history?(thread: ChatThread, range: { after?: string; before: string }): Promise<ChatQuote[]>;
  /** Rejects as soon as the file proves larger than `maxBytes`. */
  download?(
    thread: ChatThread,
    file: ChatFile,
    options: { maxBytes: number; signal: AbortSignal },
  ): Promise<Uint8Array>;
  /** Tells one person something in plain text, such as why their press was refused. */
  whisper?(thread: ChatThread, to: Actor, text: string): Promise<unknown>;
  /**
   * Judges what a method threw: the milliseconds that a rate limit asks for, `0` for a passing fault after which the
   * call may have taken effect, or nothing if trying again is pointless.
   */
  retryAfter(error: unknown): number | undefined;
}
