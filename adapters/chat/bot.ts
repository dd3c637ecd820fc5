import { checkOptions, messageOf, shapes, type Harness, type Json, type Plugin, type Session } from 'turnkeep';
import { Delivery, warnProcess } from './delivery.js';
import { takeMessage } from './intake.js';
import { chatOptionShapes, type ChatOptions } from './options.js';
import type { ChatMessage, ChatPlatform, ChatPress, ChatThread } from './platform.js';
import { press } from './press.js';
import { receive } from './receive.js';
import { firstSpeaker, sessionOf, stateCommand, threadOf, viewOfState, type Setup } from './records.js';

const DEFAULT_RECOVER_EVERY_MS = 10_000;

/** What a platform's listeners call. Acknowledge an event when the call resolves, and let it be sent again if it rejects. */
export interface ChatBot {
  /** Resolves once the message is stored, or found to be none of the bot's business. Repeats are harmless. */
  receive(message: ChatMessage): Promise<void>;
  /** Resolves once the answer is stored, or refused. */
  press(press: ChatPress): Promise<void>;
  /** A thread's session. Turns that the host submits to it are shown in the thread too. */
  session(thread: ChatThread): Session;
  /** Takes up what dead processes have left, now and from then on, until the harness closes. */
  start(): Promise<void>;
}

const platformShape = {
  ...shapes.object(
    {
      name: { accepts: (name) => typeof name === 'string' && /^[\w-]+$/.test(name), title: 'a word, such as "slack"' },
      ...Object.fromEntries(['format', 'post', 'edit', 'remove', 'retryAfter'].map((name) => [name, shapes.function])),
    },
    ...['name', 'format', 'post', 'edit', 'remove', 'retryAfter'],
  ),
  additionalProperties: shapes.any,
};

/** Joins a harness to a chat platform. Call it in every process that runs the harness's turns, since that one replies. */
export function chatBot<Context>(
  harness: Harness<Context>,
  platform: ChatPlatform,
  options: ChatOptions<Context> = {},
): ChatBot {
  checkOptions(platform, platformShape, 'The platform');
  checkOptions(options, shapes.object(chatOptionShapes), 'chatBot');
  const setup: Setup = { harness: harness as Harness, platform, options, whispered: new Set() };
  setup.harness.use(chatPlugin(setup));

  let timer: NodeJS.Timeout | undefined;
  let closing = false;
  harness.onClosing(() => ((closing = true), clearTimeout(timer)));
  async function recover(): Promise<void> {
    await harness.recover().catch((error: unknown) => closing || warnProcess(`Recovery failed: ${messageOf(error)}`));
    clearTimeout(timer);
    if (!closing) timer = setTimeout(recover, options.recoverEveryMs ?? DEFAULT_RECOVER_EVERY_MS).unref();
  }

  return {
    receive: (message) => receive(setup, message),
    press: (pressed) => press(setup, pressed),
    session: (thread) => sessionOf(setup, thread),
    start: async () => (harness.runsTurns ? recover() : undefined),
  };
}

function chatPlugin(setup: Setup): Plugin {
  const delivery = new Delivery(setup);
  return {
    name: setup.platform.name,
    commands: { state: stateCommand },
    view: (state) => viewOfState(state) as unknown as Json,
    // Of a plugin's parts, only its setup is reached whenever a turn resumes.
    prompt: (scope) => void (delivery.covers(scope) && delivery.attend(scope)),
    hooks: {
      async onInput(scope) {
        if (!delivery.covers(scope)) return undefined;
        const { session, self, actor, commandId } = scope;
        const { turnId, revision } = await self.view();
        const requester = actor ?? (await firstSpeaker(setup, scope));
        scope.signal.throwIfAborted();
        if (turnId === commandId)
          delivery.begin(scope, { id: turnId, after: revision, startedAt: Date.now(), requester });
        const thread = threadOf(setup, session.tenant, session.id);
        return thread && takeMessage(setup, thread, scope);
      },
      beforeWait: (scope) => delivery.pause(scope, scope.turnId),
      async afterTurn(scope) {
        if (!delivery.covers(scope) || scope.outcome.callStatus) return;
        await delivery.finish(scope, scope.outcome);
        scope.state.delete('turn');
      },
    },
    close: () => delivery.close(),
  };
}
