import { createInterface, emitKeypressEvents, type Interface, type Key } from 'node:readline';
import { PassThrough } from 'node:stream';
import type { Screen } from './screen.js';
import { visible } from './text.js';

/** Stands for a line break in the one-line editor. */
const BREAK = '↵';
const BRACKETED_PASTE = { on: '\x1b[?2004h', off: '\x1b[?2004l' };

/** Why a question has no answer: Ctrl-C, the end of input, or its signal. */
export type NoAnswer = { stopped: 'interrupt' | 'end' | 'aborted' };

interface Question {
  /** The main prompt has the history, and what was typed while the agent worked. No other question gets that. */
  main?: boolean;
  signal?: AbortSignal;
}

/** Owns the terminal's input for a whole chat. */
export class Keyboard {
  /** Typed while no question was open. */
  draft = '';
  /** Whether the last key was a Ctrl-C that cleared no text. */
  interrupted = false;
  /** For keys pressed while no question is open. */
  onStop: (again: boolean) => void = () => {};
  onLine: (line: string) => void = () => {};
  readonly #screen: Screen;
  #history: string[] = [];
  #open: { editor: Interface; stop(why: NoAnswer['stopped']): void } | undefined;
  #paste: string | undefined;
  #ended = false;

  constructor(screen: Screen) {
    this.#screen = screen;
    emitKeypressEvents(process.stdin);
    process.stdin.setRawMode(true).on('keypress', this.#onKey).on('end', this.close).on('error', this.close).resume();
    process.stdout.write(BRACKETED_PASTE.on);
    process.once('exit', this.close);
  }

  /** Gives the terminal back. Every question ends from now on. */
  readonly close = (): void => {
    if (this.#ended) return;
    this.#ended = true;
    this.#open?.stop('end');
    process.stdout.write(BRACKETED_PASTE.off);
    process.stdin.off('keypress', this.#onKey).setRawMode(false).pause();
  };

  async ask(prompt: string, { main, signal }: Question = {}): Promise<string | NoAnswer> {
    if (this.#ended || signal?.aborted) return { stopped: this.#ended ? 'end' : 'aborted' };
    return this.#screen.lend(async () => {
      const { promise, resolve } = Promise.withResolvers<string | NoAnswer>();
      const history = main ? this.#history : [];
      const editor = createInterface({
        input: new PassThrough(),
        output: process.stdout,
        terminal: true,
        prompt,
        history,
        historySize: 500,
      });
      const settle = (answer: string | NoAnswer) => {
        this.#open = undefined;
        editor.off('close', end).close();
        resolve(answer);
      };
      const stop = (stopped: NoAnswer['stopped']) => {
        if (main) this.draft = editor.line;
        process.stdout.write(main ? '\r\x1b[K' : '\n');
        settle({ stopped });
      };
      const [abort, end] = [() => stop('aborted'), () => stop('end')];
      editor.on('line', (line) => settle(line.replaceAll(BREAK, '\n'))).on('close', end);
      if (main) editor.on('history', (lines) => (this.#history = lines));
      signal?.addEventListener('abort', abort);
      this.#open = { editor, stop };
      editor.prompt();
      if (main) editor.write(this.#takeDraft());
      return promise.finally(() => signal?.removeEventListener('abort', abort));
    });
  }

  #takeDraft(): string {
    const { draft } = this;
    this.draft = '';
    return draft;
  }

  readonly #onKey = (typed: string | undefined, key: Key): void => {
    if (key.name === 'paste-start') return void (this.#paste = '');
    if (this.#paste !== undefined) {
      if (key.name !== 'paste-end') return void (this.#paste += typed ?? '');
      this.#insert(visible(this.#paste.replace(/\r\n?|\n/g, BREAK)));
      return void (this.#paste = undefined);
    }
    const again = this.interrupted;
    const isInterrupt = !!key.ctrl && key.name === 'c';
    const editor = this.#open?.editor;
    this.interrupted = isInterrupt && !editor?.line;
    if (key.name === 'enter' || (key.name === 'return' && key.meta)) return this.#insert(BREAK);
    if (!editor) return this.#onKeyWhileBusy(typed, key, isInterrupt && again);
    if (this.interrupted) return this.#open!.stop(again ? 'end' : 'interrupt');
    if (isInterrupt) return ['e', 'u'].forEach((name) => editor.write(null, { ctrl: true, name }));
    // The editor would suspend the process with the terminal still raw.
    if (!(key.ctrl && key.name === 'z')) editor.write(typed, key);
  };

  #onKeyWhileBusy(typed: string | undefined, { name, ctrl, meta }: Key, again: boolean): void {
    if (this.interrupted || name === 'escape') this.onStop(again);
    else if (name === 'backspace') this.draft = [...this.draft].slice(0, -1).join('');
    else if (name === 'return') {
      if (this.draft.trim()) this.onLine(this.#takeDraft().replaceAll(BREAK, '\n'));
    } else if (typed && !ctrl && !meta) this.#insert(visible(typed));
  }

  #insert(text: string): void {
    if (this.#open) this.#open.editor.write(text);
    else this.draft += text;
  }
}
