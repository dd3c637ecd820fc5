import { EventEmitter } from 'eventemitter3';
import { HarnessError, messageOf } from '../common/harness-error.js';
import { toJson } from '../common/json.js';
import { closest } from '../common/text.js';
import { EVENT_TYPES, type Emit, type HarnessEvent, type Subscribe } from '../session/events.js';
import { keyText, type SessionKey } from '../session/store.js';

type Listener = (event: HarnessEvent) => unknown;

const MAX_REMEMBERED_WARNINGS = 200;

/** Hands events to listeners, synchronously. Listeners outlive the cached state of their sessions. */
export class EventHub {
  readonly #all = new EventEmitter();
  readonly #bySession = new Map<string, EventEmitter>();
  readonly #warned = new Set<string>();

  /** Subscribes to all sessions, or to one tenant's. */
  ofHarness(tenant?: string): Subscribe {
    return (type: string, listener: Listener) =>
      this.#listen(
        this.#all,
        type,
        tenant === undefined ? listener : (event) => event.tenant === tenant && listener(event),
      );
  }

  ofSession(key: SessionKey): Subscribe {
    return (type: string, listener: Listener) => {
      const name = keyText(key);
      const emitter = this.#bySession.get(name) ?? new EventEmitter();
      const stop = this.#listen(emitter, type, listener);
      this.#bySession.set(name, emitter);
      return () => {
        stop();
        if (!emitter.eventNames().length && this.#bySession.get(name) === emitter) this.#bySession.delete(name);
      };
    };
  }

  /** The `emit` of one session. A child's events also reach the listeners of its root. */
  emitterFor(key: SessionKey, rootId: () => string | undefined): Emit {
    const name = keyText(key);
    return (type, fields) => {
      const event = { type, sessionId: key.id, tenant: key.tenant, ...fields } as HarnessEvent;
      let heard = deliver(this.#bySession.get(name), event);
      heard = deliver(this.#all, event) || heard;
      const id = rootId();
      if (id !== undefined) {
        const root = this.#bySession.get(keyText({ ...key, id }));
        // A listener that prints a session's text must not get its children's mixed in.
        if (type.startsWith('tool.') || type === 'warning') heard = deliver(root, event) || heard;
        deliver(root, { type: 'child.event', sessionId: id, tenant: key.tenant, event });
      }
      if (!heard && event.type === 'warning') this.warn(event.message);
    };
  }

  /** Makes a Node warning, once for each message. */
  warn(message: string): void {
    if (this.#warned.has(message)) return;
    if (this.#warned.size >= MAX_REMEMBERED_WARNINGS) this.#warned.clear();
    this.#warned.add(message);
    process.emitWarning(message, 'TurnkeepWarning');
  }

  #listen(emitter: EventEmitter, type: string, listener: Listener): () => void {
    if (type !== '*' && !EVENT_TYPES.includes(type as never)) {
      const guess = closest(type, EVENT_TYPES);
      throw new HarnessError(
        'invalid_options',
        `There is no event "${type}". ${guess ? `Did you mean "${guess}"?` : `The events are: ${EVENT_TYPES.join(', ')}.`}`,
      );
    }
    const report = (error: unknown) => this.warn(`A listener of ${type} threw: ${messageOf(error)}`);
    const guarded = (event: HarnessEvent) => {
      try {
        const result = listener(event);
        if (result instanceof Promise) result.catch(report);
      } catch (error) {
        report(error);
      }
    };
    emitter.on(type, guarded);
    return () => void emitter.off(type, guarded);
  }
}

/** Returns whether anyone listens for the event's type by name. */
function deliver(emitter: EventEmitter | undefined, event: HarnessEvent): boolean {
  if (!emitter || !(emitter.listenerCount(event.type) || emitter.listenerCount('*'))) return false;
  // Other events point into the session's state, which a listener must not be able to change.
  const copy = event.type === 'text.delta' || event.type === 'reasoning.delta' ? event : toJson(event);
  emitter.emit('*', copy);
  return emitter.emit(event.type, copy);
}
