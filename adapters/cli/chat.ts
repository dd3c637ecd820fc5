import { setTimeout as sleep } from 'node:timers/promises';
import { HarnessError, messageOf, type PendingRequest, type Session } from 'turnkeep';
import { Activity } from './activity.js';
import { chooseSession, onSignals, openAgent, type Agent } from './agent.js';
import { EXIT, resumeAdvice, type Arguments } from './arguments.js';
import { Keyboard } from './keyboard.js';
import { answerOf, askTrust, type Terminal } from './prompts.js';
import { Screen } from './screen.js';
import { isSlashCommand, runSlashCommand, type ChatControls } from './slash.js';
import { dotted, visible } from './text.js';

const RECAP_STEPS = 6;
const CANCEL_GRACE_MS = 1000;

/** The terminal chat. */
export async function chat(args: Arguments): Promise<number> {
  const screen = new Screen(process.stdout);
  const terminal = { screen, keyboard: new Keyboard(screen) };
  let [agent, leaving] = [undefined as Agent | undefined, false];
  const leave = () => {
    leaving = true;
    terminal.keyboard.close();
    void agent?.harness.close().catch(() => {});
  };
  const stopListening = onSignals(leave);
  terminal.keyboard.onStop = leave;
  try {
    agent = await openAgent(args, async (...question) => {
      const answer = await askTrust(terminal, ...question);
      if (typeof answer === 'boolean') return answer;
      leave();
      return false;
    });
    if (!leaving) await new Chat(agent, terminal, leave).run(await chooseSession(agent, args), args);
  } catch (error) {
    if (!leaving) throw error;
  } finally {
    screen.status(undefined);
    terminal.keyboard.close();
    stopListening();
    await agent?.harness.close();
  }
  return leaving ? EXIT.cancelled : EXIT.completed;
}

class Chat implements ChatControls {
  readonly agent: Agent;
  readonly screen: Screen;
  session!: Session;
  done = false;
  readonly #keyboard: Keyboard;
  readonly #activity: Activity;
  #unfollow: (() => void)[] = [];
  /** Aborts the main prompt when a background agent starts a turn, or asks something. */
  #idle = new AbortController();
  #stored = false;

  constructor(agent: Agent, { screen, keyboard }: Terminal, leave: () => void) {
    [this.agent, this.screen, this.#keyboard] = [agent, screen, keyboard];
    this.#activity = new Activity(screen, { prose: true });
    keyboard.onStop = (again) => {
      const cancelled = this.#attempt(() => this.session.cancel());
      if (!again) return;
      this.done = true;
      // A turn whose cancel isn't stored yet would go on when the session is resumed.
      void Promise.race([cancelled, sleep(CANCEL_GRACE_MS, undefined, { ref: false })]).then(leave);
    };
    keyboard.onLine = (line) => {
      if (isSlashCommand(line)) return void (keyboard.draft = line);
      this.#activity.said(line);
      void this.#attempt(() => this.#send(line).then(() => this.#idle.abort()));
    };
  }

  async run(session: Session, args: Arguments): Promise<void> {
    const { screen, agent } = this;
    const first = args.text.trim();
    const { mode = agent.mode } = await session.view();
    screen.lines([
      `${screen.paint('bold', 'turnkeep')} ${screen.paint('dim', visible(dotted(agent.modelName, `${mode} mode`, agent.root)))}`,
      screen.paint('dim', '/help lists commands. Ctrl-C stops a turn, and twice leaves.'),
    ]);
    await this.open(session);
    if (first) {
      this.#activity.said(first);
      await this.#send(first);
    }
    try {
      while (!this.done) await this.#next();
    } finally {
      screen.status(undefined);
      if (this.#stored)
        screen.lines([screen.paint('dim', visible(`To go on: ${resumeAdvice(args, this.session.id)}`))]);
    }
  }

  async open(session: Session): Promise<void> {
    for (const stop of this.#unfollow) stop();
    const wake = () => this.#idle.abort();
    this.session = session;
    this.#unfollow = [
      this.#activity.follow(session),
      session.on('turn.started', wake),
      session.on('request.opened', wake),
    ];
    const { items } = await session.items({ steps: RECAP_STEPS });
    this.#stored = items.length > 0;
    this.#activity.recap(items);
  }

  /** Does the one thing that the session calls for. */
  async #next(): Promise<void> {
    this.#idle = new AbortController();
    const { signal } = this.#idle;
    const { pending, queue, turnId = queue[0]?.id, status } = await this.session.view();
    await this.#activity.shown();
    // Steering is about to settle whatever is pending.
    const steered = status === 'running' && queue.length > 0;
    if (pending[0] && !steered) return this.#answer(pending[0], status === 'waiting');
    if (turnId !== undefined) return this.#follow(turnId);
    this.screen.gap();
    const line = await this.#keyboard.ask(this.screen.paint('cyan', '› '), { main: true, signal });
    if (typeof line === 'string') {
      if (isSlashCommand(line)) await this.#attempt(() => runSlashCommand(line, this));
      else if (line.trim()) await this.#attempt(() => this.#send(line));
    } else if (line.stopped === 'interrupt')
      this.screen.lines([this.screen.paint('dim', 'Press Ctrl-C again to leave.')]);
    else this.done = line.stopped === 'end';
  }

  async #send(text: string): Promise<void> {
    await this.session.submit(text, { whenBusy: 'steer' });
    this.#stored = true;
  }

  async #follow(turnId: string): Promise<void> {
    const [activity, keyboard] = [this.#activity, this.#keyboard];
    const { revision } = await this.session.view();
    activity.restartClock();
    this.screen.status(() => {
      if (keyboard.interrupted) return 'Stopping. Ctrl-C again leaves.';
      return keyboard.draft
        ? `› ${keyboard.draft.slice(10 - this.screen.width)}`
        : dotted(activity.doing(), 'type to steer');
    });
    const result = await this.session.result(turnId).catch(async (error: unknown) => {
      // The failure of a turn is shown with its end. Any other leaves the turn open, and ends the chat.
      if ((await this.session.view()).turnId === turnId) throw error;
    });
    await activity.shown();
    this.screen.status(undefined);
    if (result?.status === 'waiting' || activity.lastEnded === (result?.turnId ?? turnId)) return;
    // Another process ran it, so no events came.
    activity.recap((await this.session.items()).items.filter(({ seq }) => seq > revision));
  }

  async #answer(request: PendingRequest, holdsTurn: boolean): Promise<void> {
    const answer = await answerOf(request, { screen: this.screen, keyboard: this.#keyboard }, this.agent.root);
    const actor = { id: process.env.USER || 'terminal' };
    await this.#attempt(async () => {
      if ('stopped' in answer) {
        if (answer.stopped === 'end') this.done = true;
        else await (holdsTurn ? this.session.cancel() : this.session.respond(request.id, { approve: false, actor }));
        return;
      }
      if (answer.approve) this.#activity.previewed.add(String((Object(request.input) as { path?: unknown }).path));
      await this.session.respond(request.id, { ...answer, actor });
    });
  }

  /** A command that fails doesn't end the chat. */
  async #attempt(work: () => Promise<unknown>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (error instanceof HarnessError && error.code === 'closed') return;
      this.screen.lines([this.screen.paint('red', visible(messageOf(error)))]);
    }
  }
}
