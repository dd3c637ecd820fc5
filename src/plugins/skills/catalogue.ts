import { readdir, realpath, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { messageOf } from 'turnkeep';
import { readMarkdown } from './markdown.js';

export interface Skill {
  name: string;
  description: string;
  body: string;
  /** A real path. */
  folder: string;
}

const MAX_DEPTH = 3;
const MAX_DESCRIPTION = 1024;

/** Finds skills in folders. It looks afresh each time, and parses only the files that have changed. */
export class Catalogue {
  readonly #dirs: string[];
  readonly #parsed = new Map<string, { version: string; skill: Promise<Skill | undefined> }>();

  constructor(dirs: string[]) {
    this.#dirs = dirs;
  }

  /** By name, sorted. Of two with one name, the one in the earlier folder wins. Whatever is broken is reported. */
  static async load(catalogues: Catalogue[], warn: (message: string) => void): Promise<Map<string, Skill>> {
    const searches = catalogues.flatMap((each) => each.#dirs.map((dir) => each.#search(dir, 0, warn)));
    const found = (await Promise.all(searches)).flat();
    const byName = new Map<string, Skill>();
    for (const skill of found) {
      const first = byName.get(skill.name) ?? skill;
      if (first.folder !== skill.folder)
        warn(`The skill "${skill.name}" in ${skill.folder} is hidden by the one in ${first.folder}.`);
      byName.set(skill.name, first);
    }
    return new Map([...byName].sort(([a], [b]) => (a < b ? -1 : 1)));
  }

  async #search(folder: string, depth: number, warn: (message: string) => void): Promise<Skill[]> {
    let path = folder;
    try {
      const entries = await readdir(folder, { withFileTypes: true });
      const file = entries.find(({ name }) => name.toLowerCase() === 'skill.md');
      if (file)
        return [await this.#read((path = join(folder, file.name)), folder)].filter((skill) => skill !== undefined);
      const inner = entries
        .filter((entry) => !entry.isFile() && !/^\.|^node_modules$/.test(entry.name))
        .map(({ name }) => join(folder, name));
      return depth < MAX_DEPTH
        ? (await Promise.all(inner.sort().map((next) => this.#search(next, depth + 1, warn)))).flat()
        : [];
    } catch (error) {
      if (!depth || (error as NodeJS.ErrnoException).code !== 'ENOTDIR')
        warn(`No skill was loaded from ${path}: ${messageOf(error)}.`);
      return [];
    }
  }

  async #read(path: string, folder: string): Promise<Skill | undefined> {
    const { ino, size, ctimeMs } = await stat(path);
    const version = `${ino} ${size} ${ctimeMs}`;
    if (this.#parsed.get(path)?.version !== version)
      this.#parsed.set(path, { version, skill: parseSkill(path, folder) });
    return this.#parsed.get(path)!.skill;
  }
}

async function parseSkill(path: string, folder: string): Promise<Skill | undefined> {
  const { fields, body } = await readMarkdown(path);
  const line = (value: unknown) => (typeof value === 'string' ? value.replace(/\s+/g, ' ').trim().normalize() : '');
  // In a description, `#` is text. After a name or a flag, it starts a comment.
  const word = (value: unknown) => line(value).replace(/(^| )#.*/, '');
  if (/^(true|yes)$/i.test(word(fields['disable-model-invocation']))) return undefined;
  const description = line(fields.description).slice(0, MAX_DESCRIPTION);
  if (!description) throw new Error('its front matter needs a description, as text');
  return {
    name: (word(fields.name) || line(basename(folder))).slice(0, 64),
    description,
    body,
    folder: await realpath(folder),
  };
}
