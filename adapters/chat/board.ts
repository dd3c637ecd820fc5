import { createHash } from 'node:crypto';
import { messageOf, type Session } from 'turnkeep';
import type { ChatPost, ChatPosted, ChatThread } from './platform.js';
import { withState, type Setup } from './records.js';
import type { Card } from './requests.js';
import { retryAfter } from './retry.js';

/** Where one turn's posts go. */
export interface Place {
  thread: ChatThread;
  session: Session;
  turnId: string;
  /** No post of the turn is older. */
  since: number;
  /** Whether it is certain that nothing has been posted for the turn. */
  blank: boolean;
  warn(message: string): void;
}

const hash = (value: unknown) => createHash('sha256').update(JSON.stringify(value)).digest('base64url').slice(0, 16);

/** A tag is `<turn> <card> <page> <content>`. All but the last names the post. */
const nameOf = (tag: string) => tag.slice(0, tag.lastIndexOf(' '));

/** One turn's posts. Making them match the same cards twice, from any process, changes nothing the second time. */
export class Board {
  readonly #setup: Setup;
  readonly #place: Place;
  readonly #turn: string;
  readonly #pages = new Map<string, { markdown: string; pages: string[] }>();
  #posted = new Map<string, ChatPosted>();
  /** Whether `#posted` is all that the thread holds. */
  #sure: boolean;

  constructor(setup: Setup, place: Place) {
    [this.#setup, this.#place, this.#sure] = [setup, place, place.blank];
    this.#turn = hash([place.session.id, place.turnId]);
  }

  has(key: string): boolean {
    return this.#posted.has(`${this.#turn} ${key} 0`);
  }

  /** Finds out what an earlier process, or a call that seemed to fail, has posted. */
  async survey(): Promise<void> {
    if (this.#sure) return;
    const { platform } = this.#setup;
    const { thread, session, since, warn } = this.#place;
    try {
      const found = platform.find
        ? await platform.find(thread, since)
        : await withState(this.#setup, session, (state) => state.get<ChatPosted[]>('posts') ?? []);
      for (const post of found) if (post.tag.startsWith(`${this.#turn} `)) this.#posted.set(nameOf(post.tag), post);
    } catch (error) {
      if (retryAfter(platform, error) !== undefined) throw error;
      warn(`Earlier posts can't be looked up, so one may be repeated: ${messageOf(error)}`);
    }
    this.#sure = true;
  }

  /** Posts and edits what differs. `tidy` also removes the posts that no card needs any more. */
  async show(cards: Map<string, Card>, tidy: boolean, signal: AbortSignal): Promise<void> {
    const posts = [...cards].flatMap(([key, card]) => this.#postsOf(key, card));
    for (const post of posts) {
      signal.throwIfAborted();
      if (this.#posted.get(nameOf(post.tag))?.tag !== post.tag) await this.#put(post);
    }
    if (!tidy) return;
    const needed = new Set(posts.map(({ tag }) => nameOf(tag)));
    for (const name of [...this.#posted.keys()]) if (!needed.has(name)) await this.#remove(name);
  }

  #postsOf(key: string, { markdown, ...footer }: Card): ChatPost[] {
    if (this.#pages.get(key)?.markdown !== markdown)
      this.#pages.set(key, { markdown, pages: markdown.trim() ? this.#setup.platform.format(markdown) : [] });
    const { pages } = this.#pages.get(key)!;
    if (!pages.length && !footer.status) return [];
    return (pages.length ? pages : ['']).map((text, index, all) => {
      const content = { text, ...(index === all.length - 1 ? footer : { buttons: [] }) };
      return { ...content, tag: `${this.#turn} ${key} ${index} ${hash(content)}` };
    });
  }

  async #put(post: ChatPost): Promise<void> {
    const { platform } = this.#setup;
    const { thread } = this.#place;
    const name = nameOf(post.tag);
    let id = this.#posted.get(name)?.id;
    try {
      if (id === undefined) id = await platform.post(thread, post);
      else await platform.edit(thread, id, post);
    } catch (error) {
      const delay = platform.retryAfter(error);
      if (id === undefined && delay === 0) this.#sure = false;
      if (id === undefined || delay !== undefined) throw error;
      // Someone has deleted the message, or it is too old to edit.
      await this.#remove(name);
      return this.#put(post);
    }
    this.#posted.set(name, { id, tag: post.tag });
    await this.#record();
  }

  async #remove(name: string): Promise<void> {
    const { platform } = this.#setup;
    await platform.remove(this.#place.thread, this.#posted.get(name)!.id).catch((error: unknown) => {
      if (platform.retryAfter(error) !== undefined) throw error;
    });
    this.#posted.delete(name);
    await this.#record();
  }

  async #record(): Promise<void> {
    if (this.#setup.platform.find) return;
    await withState(this.#setup, this.#place.session, (state) => state.set('posts', [...this.#posted.values()]));
  }
}
