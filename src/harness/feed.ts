import { randomUUID } from 'node:crypto';
import { toJson } from '../common/json.js';
import type { Entry } from '../session/entries.js';
import type { HarnessEvent } from '../session/events.js';
import { applyChanges, type Change, type Frame, type Item, type Projection } from '../session/frames.js';
import { Projector, readItems, reasoningOf } from '../session/items.js';
import { textOf } from '../session/messages.js';
import { HOST } from '../session/scope.js';
import type { SessionView } from '../session/types.js';
import type { LiveSession, SessionRuntime } from './live-session.js';
import type { Plugin } from './plugin.js';
import { viewOf } from './view.js';

const SNAPSHOT_STEPS = 50;
const MAX_ITEMS = 300;
/** How far a watcher may fall behind before it gets a new snapshot in place of changes. */
const MAX_BACKLOG_BYTES = 256 * 1024;
const MAX_PROGRESS_BYTES = 32 * 1024;
const DRAFT = 'draft';

type ChangesFrame = Extract<Frame, { type: 'changes' }>;

/**
 * One session's projection in this process, and its latest changes. All watchers share it, and each holds only a
 * position in it, so a slow one costs no memory.
 */
export class Feed {
  /** Called when there is a new frame, or the feed has failed. */
  readonly waiters = new Set<() => void>();
  failure: { error: unknown } | undefined;
  #epoch = '';
  #seq = 0;
  #projection: Projection | undefined;
  #backlog: { frame: ChangesFrame; bytes: number }[] = [];
  #backlogBytes = 0;
  #projector = new Projector();
  #plugins: Plugin[] = [];
  /** The session and the last entry that the projection shows. */
  #shown = { uid: '', seq: -1 };
  /** The context that the plugins were resolved for. */
  #context: unknown;
  /** Whether the session may be behind its store. */
  #mustLook = false;
  /** The last snapshot or merged frame, for the next watcher who needs the same. */
  #made: Frame | undefined;
  #staged: Change[] = [];
  #live: LiveSession | undefined;
  #loading: Promise<void> | undefined;
  readonly #runtime: SessionRuntime;

  constructor(runtime: SessionRuntime) {
    this.#runtime = runtime;
  }

  /** Follows a session until the returned function is called. Attached again later, it keeps its epoch if it can. */
  attach(live: LiveSession): () => void {
    const { log } = (this.#live = live);
    const stopEvents = this.#runtime.events.ofSession(log.key)('*', (event) => this.#onEvent(event));
    log.entryListeners.add(this.#onEntry);
    log.listeners.add(this.#onChange);
    this.reload();
    return () => {
      stopEvents();
      log.entryListeners.delete(this.#onEntry);
      log.listeners.delete(this.#onChange);
      this.#live = undefined;
    };
  }

  /** Catches up with the store, which also ends a failure. */
  reload(): void {
    if (!this.#live) return;
    [this.failure, this.#mustLook] = [undefined, true];
    this.#load();
  }

  /** What takes a watcher on from `cursor`: the next frame, all of them merged, or a snapshot. Nothing if it is up to date. */
  next(cursor: string | undefined, merge: boolean): Frame | undefined {
    if (this.#loading || !this.#projection) return undefined;
    // Most watchers are at the last frame or just before it.
    const latest = this.#backlog.at(-1)?.frame;
    if (latest && cursor === latest.cursor) return undefined;
    if (latest && cursor === this.#backlog.at(-2)?.frame.cursor && cursor) return latest;
    const [epoch, number] = cursor?.split(':') ?? [];
    const behind = this.#seq - Number(number);
    const made = this.#made?.epoch === this.#epoch && this.#made.seq === this.#seq ? this.#made : undefined;
    if (epoch !== this.#epoch || !Number.isInteger(behind) || behind < 0 || behind > this.#backlog.length) {
      if (made?.type === 'snapshot') return made;
      return (this.#made = { type: 'snapshot', ...this.#position(), projection: this.#projection });
    }
    if (behind <= 1 || !merge) return this.#backlog[this.#backlog.length - behind]?.frame;
    if (made?.type === 'changes' && made.from === Number(number)) return made;
    return (this.#made = {
      type: 'changes',
      ...this.#position(),
      from: Number(number),
      changes: merged(this.#backlog.slice(-behind).flatMap(({ frame }) => frame.changes)),
    });
  }

  fail(error: unknown): void {
    this.failure = { error };
    this.#wake();
  }

  #position() {
    return { epoch: this.#epoch, seq: this.#seq, cursor: `${this.#epoch}:${this.#seq}` };
  }

  #load(): void {
    this.#loading ??= this.#read()
      .catch((error: unknown) => void (this.failure = { error }))
      .then(() => {
        this.#loading = undefined;
        if (this.#live && !this.failure) {
          this.#onChange();
          this.#showDraft();
        }
        this.#wake();
      });
  }

  /** Catches up by changes where only a little is missing, and otherwise starts a new epoch. */
  async #read(): Promise<void> {
    const live = this.#live!;
    const { log } = live;
    if (this.#mustLook) {
      this.#mustLook = false;
      await live.look();
    }
    const { uid, seq, inbox, turn, context } = log.state;
    const shown = this.#shown.seq;
    const open = turn ? [turn.input, ...inbox] : [...inbox];
    this.#plugins = uid ? await this.#runtime.agents.plugins(live.services(HOST).session) : [];
    this.#context = context;
    if (uid !== this.#shown.uid || shown < 0 || shown > seq || seq - shown > MAX_ITEMS) {
      this.#shown.seq = -1;
      this.#projector = new Projector();
      const page = await readItems(log, seq + 1, SNAPSHOT_STEPS, this.#projector);
      for (const input of open) this.#projector.inputs.set(input.id, input);
      this.#projection = toJson({ ...page, view: viewOf(log.key.id, log.state, this.#plugins) });
      [this.#epoch, this.#seq, this.#backlog, this.#backlogBytes, this.#staged] = [
        randomUUID().slice(0, 13),
        0,
        [],
        0,
        [],
      ];
      this.#shown = { uid, seq };
    }
    if (this.#shown.seq < log.state.seq)
      for await (const entry of log.entries(this.#shown.seq)) if (entry.seq <= log.state.seq) this.#onEntry(entry);
    // The store no longer has those entries, and the session doesn't know yet.
    if (this.#shown.seq < seq) this.#mustLook = true;
  }

  readonly #onEntry = (entry: Entry): void => {
    if (entry.seq !== this.#shown.seq + 1 || this.#shown.uid !== this.#live?.log.state.uid) return;
    this.#shown.seq = entry.type === 'session.rewound' ? -1 : entry.seq;
    if (/^(step\.|turn\.ended|lease\.)/.test(entry.type)) this.#dropDraft();
    for (const item of this.#projector.itemsOf(entry)) this.#staged.push({ op: 'put', item });
  };

  readonly #onChange = (): void => {
    if (this.#loading) return;
    const { key, state } = this.#live!.log;
    const inStep = state.uid === this.#shown.uid && state.seq === this.#shown.seq && state.context === this.#context;
    if (!inStep || this.#mustLook) return this.#load();
    let view: SessionView;
    try {
      view = viewOf(key.id, state, this.#plugins);
    } catch (error) {
      return this.fail(error);
    }
    const old = this.#projection!.view;
    const names = Object.keys({ ...old, ...view }) as (keyof SessionView)[];
    const fields = names
      .filter((name) => JSON.stringify(old[name]) !== JSON.stringify(view[name]))
      .map((name) => [name, view[name] ?? null]);
    if (fields.length) this.#staged.push({ op: 'view', fields: Object.fromEntries(fields) as object });
    const { items } = this.#projection!;
    const oldest =
      items.length > MAX_ITEMS
        ? items.slice(-MAX_ITEMS / 2).find(({ kind, id }) => id !== DRAFT && kind !== 'end' && kind !== 'summary')
        : undefined;
    if (oldest && oldest.seq > items[0]!.seq) this.#staged.push({ op: 'trim', before: oldest.seq });
    this.#publish();
  };

  #onEvent(event: HarnessEvent): void {
    if (this.#loading || !this.#projection || event.sessionId !== this.#live?.log.key.id) return;
    if (event.type === 'text.delta' || event.type === 'reasoning.delta') {
      if (!this.#hasDraft()) return this.#showDraft();
      this.#staged.push({
        op: 'append',
        id: DRAFT,
        field: event.type === 'text.delta' ? 'text' : 'reasoning',
        text: event.text,
      });
    } else if (event.type === 'tool.progress' && JSON.stringify(event.data).length <= MAX_PROGRESS_BYTES) {
      for (const item of this.#projector.update(event.callId, { progress: event.data }))
        this.#staged.push({ op: 'put', item });
    } else return;
    this.#publish();
  }

  #hasDraft(): boolean {
    return !!this.#projection?.items.findLast(({ id }) => id === DRAFT);
  }

  #dropDraft(): void {
    if (this.#hasDraft()) this.#staged.push({ op: 'remove', id: DRAFT });
  }

  /** Shows all of the reply so far, also for a watcher who has come in midway. */
  #showDraft(): void {
    const { log, streaming } = this.#live!;
    if (this.#loading || !streaming) return;
    const parts = streaming.soFar();
    const item: Item = {
      id: DRAFT,
      seq: log.state.seq,
      at: Date.now(),
      kind: 'reply',
      text: textOf(parts),
      reasoning: reasoningOf(parts),
    };
    this.#staged.push({ op: 'put', item });
    this.#publish();
  }

  #publish(): void {
    if (!this.#staged.length) return;
    // The copy keeps watchers away from the session's own state.
    const text = JSON.stringify(this.#staged.splice(0));
    const changes = JSON.parse(text) as Change[];
    this.#projection = applyChanges(this.#projection!, changes);
    const from = this.#seq++;
    this.#backlog.push({ frame: { type: 'changes', ...this.#position(), from, changes }, bytes: text.length });
    for (this.#backlogBytes += text.length; this.#backlogBytes > MAX_BACKLOG_BYTES && this.#backlog.length > 1;)
      this.#backlogBytes -= this.#backlog.shift()!.bytes;
    this.#wake();
  }

  #wake(): void {
    for (const wake of this.waiters) wake();
    this.waiters.clear();
  }
}

/** The same changes, with neighbours of one kind joined. */
function merged(changes: Change[]): Change[] {
  const result: Change[] = [];
  const fields = {};
  for (const change of changes) {
    const last = result.at(-1);
    if (change.op === 'view') Object.assign(fields, change.fields);
    else if (change.op === 'append' && last?.op === 'append' && last.id === change.id && last.field === change.field)
      result[result.length - 1] = { ...last, text: last.text + change.text };
    else if (change.op === 'put' && last?.op === 'put' && last.item.id === change.item.id)
      result[result.length - 1] = change;
    else result.push(change);
  }
  return Object.keys(fields).length ? [...result, { op: 'view', fields }] : result;
}
