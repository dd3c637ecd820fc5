import { chatBot, splitMessage } from 'turnkeep/chat';
import { fakeModel } from 'turnkeep/testing';
import { expect } from 'vitest';
import { open } from '../support/kit.ts';
import { soon } from '../support/sessions.js';

export const thread = { tenant: 'team', id: 'thread' };
export const until = soon;

/** A platform in memory, with one thread and no `find`. `room.fault` is thrown by each post and edit. */
export function createRoom() {
  let count = 0;
  const room = {
    posts: new Map(),
    whispers: [],
    fault: undefined,
    faults: 0,
    all: () => [...room.posts.values()],
    shows: (...texts) => until(() => expect(room.all().map(({ text, status }) => text || status)).toEqual(texts)),
    buttons: () =>
      until(() => {
        const buttons = room.all().flatMap((post) => post.buttons);
        expect(buttons).not.toEqual([]);
        return buttons;
      }),
    platform: {
      name: 'room',
      format: (markdown) => splitMessage(markdown, 200),
      post: async (_, post) => put(`${count++}`, post),
      edit: async (_, id, post) => (room.posts.has(id) ? put(id, post) : Promise.reject(new Error('No such post.'))),
      remove: async (_, id) => room.posts.delete(id),
      whisper: async (_, to, text) => room.whispers.push(`${to.id}: ${text}`),
      retryAfter: (error) => error.retryAfter,
    },
  };
  function put(id, post) {
    if (room.fault && ++room.faults) throw room.fault;
    room.posts.set(id, post);
    return id;
  }
  return room;
}

export function join(room, script, { bot: options, ...harnessOptions } = {}) {
  const model = fakeModel(script);
  const harness = open({ model, ...harnessOptions });
  const warnings = [];
  harness.on('warning', ({ message }) => warnings.push(message));
  const bot = chatBot(harness, room.platform, { editIntervalMs: 60_000, ...options });
  return {
    ...{ harness, model, bot, warnings, session: bot.session(thread) },
    /** The text is also the id, so the same text again is a retry. */
    say: (id, text, addressed = true) => bot.receive({ thread, id: text, author: { id }, text, addressed }),
    press: (id, { value }) => bot.press({ thread, actor: { id }, value }),
  };
}
