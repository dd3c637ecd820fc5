import { toJson, type Json } from '../common/json.js';
import type { Fact } from './entries.js';
import type { SessionLog } from './log.js';
import type { PluginState } from './scope.js';

type Change = (value: Json | undefined) => Json | undefined;

/** Changes to plugin state that wait for a commit. Whoever made them reads them already. */
export class StateChanges {
  #changes: Map<string, Map<string, Change>> | undefined;
  readonly #log: SessionLog;
  readonly #commit: (facts: () => Fact[]) => Promise<void>;

  constructor(log: SessionLog, commit: (facts: () => Fact[]) => Promise<void>) {
    this.#log = log;
    this.#commit = commit;
  }

  /** Hands over the changes as facts, and forgets them. The caller commits them at once. */
  take(): Fact[] {
    const changes = this.#changes;
    this.#changes = undefined;
    return changes ? this.#factsOf(changes) : [];
  }

  #factsOf(all: Map<string, Map<string, Change>>): Fact[] {
    const facts: Fact[] = [];
    for (const [plugin, changes] of all) {
      for (const [key, change] of changes) {
        const value = change(this.#log.latestValue(plugin, key));
        facts.push({ type: 'state.set', plugin, key, ...(value !== undefined && { value }) });
      }
    }
    return facts;
  }

  of(plugin: string): PluginState {
    const changed = () => this.#changes?.get(plugin);
    const get = <T>(key: string) =>
      (changed()?.get(key) ?? ((value) => value))(this.#log.latestValue(plugin, key)) as T | undefined;
    const stage = (key: string, change: Change) =>
      void (this.#changes ??= new Map()).set(plugin, (changed() ?? new Map()).set(key, change));
    return {
      get,
      set(key, value) {
        const copy = toJson(value);
        stage(key, () => copy);
      },
      update<T>(key: string, change: (value: T | undefined) => T) {
        const earlier = changed()?.get(key) ?? ((value) => value);
        stage(key, (value) => toJson(change(structuredClone(earlier(value)) as T | undefined)));
      },
      delete: (key) => stage(key, () => undefined),
      keys: () =>
        [...new Set([...(this.#log.state.plugins.get(plugin)?.keys() ?? []), ...(changed()?.keys() ?? [])])].filter(
          (key) => get(key) !== undefined,
        ),
      save: async ({ sync } = {}) => {
        const changes = this.#changes;
        this.#changes = undefined;
        if (changes) await this.#commit(() => this.#factsOf(changes).map((fact) => (sync ? { ...fact, sync } : fact)));
      },
    };
  }
}
