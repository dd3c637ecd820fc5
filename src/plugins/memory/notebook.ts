import { hash } from 'node:crypto';
import type { TenantValues } from 'turnkeep';

/** Whose notes, within a tenant. With neither field, the whole tenant's. With both, that user's in that project. */
export interface MemoryScope {
  user?: string;
  project?: string;
}

export interface MemoryNote {
  name: string;
  /** One line, for the index. */
  description: string;
  text: string;
  /** Milliseconds since 1970. */
  updatedAt: number;
}

export const MAX_NOTES = 200;

/** The notes of one scope. */
export class Notebook {
  readonly id: string;
  readonly #values: TenantValues;

  constructor(values: TenantValues, { user, project }: MemoryScope) {
    this.#values = values;
    this.id = `${hash('sha256', JSON.stringify([user, project])).slice(0, 32)}/`;
  }

  get(name: string): Promise<MemoryNote | undefined> {
    return this.#values.get<MemoryNote>(this.id + name);
  }

  /** Latest first. */
  async all(): Promise<MemoryNote[]> {
    const notes = await Promise.all((await this.#values.keys(this.id)).map((key) => this.#values.get<MemoryNote>(key)));
    return notes.filter((note) => note !== undefined).sort((a, b) => b.updatedAt - a.updatedAt);
  }

  async save(note: Omit<MemoryNote, 'updatedAt'>): Promise<void> {
    const keys = await this.#values.keys(this.id);
    if (keys.length >= MAX_NOTES && !keys.includes(this.id + note.name))
      throw new Error(`there are ${MAX_NOTES} notes, which is the limit. Merge or delete some first.`);
    await this.#values.set(this.id + note.name, { ...note, updatedAt: Date.now() });
  }

  /** Whether there was such a note. */
  async delete(name: string): Promise<boolean> {
    const existed = !!(await this.get(name));
    await this.#values.delete(this.id + name);
    return existed;
  }
}
