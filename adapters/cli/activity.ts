import { outputText, type HarnessEvent, type Item, type Session } from 'turnkeep';
import { callLines, diffLine, endingText, firstOf, subjectOf } from './calls.js';
import { Prose } from './prose.js';
import type { Screen } from './screen.js';
import { brief, dotted, duration, outputLines, usageText, visible } from './text.js';

const DIFF_LINES = 40;

/** Shows a session's events as they come. Without `prose`, only calls and warnings. */
export class Activity {
  /** The last turn whose end was shown. */
  lastEnded: string | undefined;
  /** The paths whose change a person has just seen and approved. */
  readonly previewed = new Set<string>();
  readonly #screen: Screen;
  readonly #prose: Prose | undefined;
  readonly #running = new Map<string, { tool: string; input: unknown; diff?: string }>();
  /** Those of this turn, since it repeats the ones about its set-up each time that it resumes. */
  readonly #warnings = new Set<string>();
  #began = Date.now();
  #shown: Promise<void> = Promise.resolve();

  constructor(screen: Screen, { prose }: { prose: boolean }) {
    this.#screen = screen;
    this.#prose = prose ? new Prose(screen) : undefined;
  }

  /** Returns a function that stops it. */
  follow(session: Session): () => void {
    // Only a listener by that name keeps a warning from being printed by Node too, and unescaped.
    const unmute = session.on('warning', () => {});
    const stop = session.on('*', (event) => {
      const shown = this.#shown.then(() => this.#show(event, session));
      this.#shown = shown.catch(() => {});
      return shown;
    });
    return () => (stop(), unmute());
  }

  /** Resolves once the events so far are on the screen. */
  shown(): Promise<void> {
    return this.#shown;
  }

  /** What is going on, for the status line. */
  doing(): string {
    const call = [...this.#running.values()].at(-1);
    const what = call ? `${call.tool} ${brief(subjectOf(call.input), 40)}` : 'Thinking';
    return dotted(what, `${Math.floor((Date.now() - this.#began) / 1000)}s`);
  }

  restartClock(): void {
    this.#began = Date.now();
  }

  /** Shows what happened earlier, or in another process. */
  recap(items: Item[]): void {
    const screen = this.#screen;
    for (const item of items) {
      if (item.kind === 'input') this.said(item.text);
      else if (item.kind === 'call' && item.status !== 'waiting')
        screen.lines(callLines(item, screen.paint, screen.width));
      else if (item.kind === 'end') this.#note('yellow', endingText(item));
      else if (item.kind === 'reply') {
        this.#prose?.add(item.text);
        this.#prose?.end();
      }
    }
  }

  said(text: string): void {
    this.#prose?.end();
    this.#screen.gap();
    this.#screen.lines([`${this.#screen.paint('cyan', '›')} ${firstOf(outputLines(text), 10).join('\n  ')}`]);
  }

  async #show(event: HarnessEvent, session: Session): Promise<void> {
    switch (event.type) {
      case 'text.delta':
        return this.#prose?.add(event.text);
      case 'step.ended':
        return this.#prose?.end();
      case 'step.retried':
        this.#prose?.end();
        return this.#note('yellow', `Trying again in ${duration(event.delayMs)}: ${brief(event.reason, 200)}`);
      case 'tool.started':
        return void this.#running.set(keyOf(event), { tool: event.tool, input: event.input });
      case 'tool.progress': {
        const { diff, path } = Object(event.data) as { diff?: unknown; path?: string };
        const call = this.#running.get(keyOf(event));
        if (call && typeof diff === 'string' && !this.previewed.delete(path!)) call.diff = diff;
        return;
      }
      case 'tool.ended':
        return this.#endCall(event, session);
      case 'context.compacted':
        return event.kind === 'summary' ? this.#note('dim', 'The conversation so far was summarised.') : undefined;
      case 'turn.started':
        return event.sessionId === session.id ? this.#warnings.clear() : undefined;
      case 'warning':
        if (this.#warnings.has(event.message)) return;
        this.#warnings.add(event.message);
        return this.#note('yellow', `Warning: ${visible(event.message)}`);
      case 'turn.ended':
        return this.#endTurn(event);
      default:
    }
  }

  async #endCall(event: HarnessEvent<'tool.ended'>, session: Session): Promise<void> {
    const ofChild = event.sessionId !== session.id;
    const { paint, width } = this.#screen;
    const { tool, status } = event;
    const started = this.#running.get(keyOf(event));
    this.#running.delete(keyOf(event));
    const input = started?.input ?? (ofChild ? undefined : await inputOf(session, event.callId));
    const output = outputText(event.output);
    const lines = callLines({ tool, status, input, output }, paint, width - (ofChild ? 4 : 0));
    const diff = started?.diff ? outputLines(started.diff.slice(started.diff.indexOf('\n@@') + 1)) : [];
    lines.push(...firstOf(diff, DIFF_LINES).map((line) => `  ${diffLine(line, paint)}`));
    this.#screen.lines(ofChild ? lines.map((line) => `${paint('dim', '  │')} ${line}`) : lines);
  }

  #endTurn(event: HarnessEvent<'turn.ended'>): void {
    this.lastEnded = event.turnId;
    this.#running.clear();
    this.previewed.clear();
    if (!this.#prose) return;
    this.#prose.end();
    this.#screen.gap();
    this.#note(event.error ? 'red' : 'yellow', endingText(event));
    if (event.usage.inputTokens) this.#note('dim', usageText(event.usage));
  }

  #note(style: 'dim' | 'yellow' | 'red', text: string | undefined): void {
    if (text) this.#screen.lines([this.#screen.paint(style, text)]);
  }
}

/** No event has the input of a call that never started. */
async function inputOf(session: Session, callId: string): Promise<unknown> {
  const page = await session.items({ steps: 3 }).catch(() => undefined);
  return page?.items.flatMap((item) => (item.kind === 'call' && item.callId === callId ? [item.input] : []))[0];
}

const keyOf = ({ sessionId, callId }: { sessionId: string; callId: string }) => `${sessionId}\n${callId}`;
