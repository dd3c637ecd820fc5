import { posix } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Scope, Target } from 'turnkeep';
import type { Paths, Place } from '../../paths.js';
import { sensitivityOf } from '../../sensitive.js';
import { hasGlob, segmentMatcher, unescape } from './words.js';

/** How many names one command's globs, and its searches, may reach. */
const MAX_NAMES = 1000;
const MAX_LISTINGS = 500;
/** The lines of a git configuration that start no program. */
const PLAIN_GIT_SETTING =
  /^\s*([#;].*|\[(core|user|init|pull|push|(remote|branch) "[^"\\]*")\]|(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|name|email|url|pushurl|fetch|remote|merge|rebase|default|defaultbranch|vscode-merge-base)\s*=.*)?\s*$/i;

export const WRITE_TOOLS = ['write_file', 'edit_file'];

/** The files that one command reaches, as targets for the file tools' rules. */
export class Files {
  readonly #targets = new Map<string, Target>();
  readonly #paths: Paths;
  readonly #scope: Scope;
  #names = MAX_NAMES;
  #listings = MAX_LISTINGS;

  constructor(paths: Paths, scope: Scope) {
    this.#paths = paths;
    this.#scope = scope;
  }

  /** In a fixed order, since a remembered answer is keyed on them. */
  get targets(): Target[] {
    return [...this.#targets.keys()].sort().map((key) => this.#targets.get(key)!);
  }

  /** Records that files are reached which can't be listed. It asks if one of these tools has a `deny` rule. */
  unknown(value: string, tools = ['read_file']): false {
    for (const tool of tools)
      this.#targets.set(`unknown ${tool} ${value}`, { value, tool, byPattern: true, opaque: true });
    return false;
  }

  /** Records a word that may name a file. Nothing if that is outside. `mustExist`: else it is taken for mere text. */
  async name(word: string, folder: string, mustExist: boolean, tools = ['read_file']): Promise<Place | undefined> {
    // A word that can't be a path, such as one with too long a name, fails to resolve.
    const place = word.startsWith('~') ? undefined : await this.#paths.locate(word, folder).catch(() => undefined);
    if (!place) {
      if (word.startsWith('~')) this.unknown(word);
      const why =
        !/\s/.test(word) &&
        word
          .split('/')
          .map((name, index, { length }) => sensitivityOf(name, index === length - 1))
          .find(Boolean);
      if (why) this.#targets.set(`outside ${word}`, { value: word, caution: `${word} ${why}.` });
      return undefined;
    }
    for (const tool of tools) {
      const target = await this.#paths.target(place, this.#scope, tool);
      if (target.caution && mustExist && !(await this.#stat(place.absolute))) continue;
      this.#targets.set(`${tool} ${target.value}`, target);
    }
    return place;
  }

  /** The paths that a glob matches in the workspace. Nothing if it looks outside, or at too much. */
  async glob(pattern: string, folder: string): Promise<string[] | undefined> {
    if (pattern.startsWith('~')) return undefined;
    let found = [''];
    for (const [index, segment] of pattern.split('/').entries()) {
      const prefixes = found.map((path) => (index ? `${path}/` : path));
      if (!hasGlob(segment)) {
        found = prefixes.map((prefix) => prefix + unescape(segment));
        continue;
      }
      const matches = segmentMatcher(segment);
      found = [];
      for (const prefix of prefixes) {
        const place = await this.#paths.locate(prefix || '.', folder).catch(() => undefined);
        if (!matches || !place || --this.#listings < 0) return undefined;
        const entries = await this.#paths.workspace.entries(place.absolute).catch(() => []);
        // Before 5.2, bash lets a glob match `..`.
        const names = ['..', ...entries.map(({ name }) => name)].filter(matches).sort();
        if (names.length > this.#names || names.some((name) => name.includes('\ufffd'))) return undefined;
        this.#names -= names.length;
        found.push(...names.map((name) => prefix + name));
      }
    }
    return found;
  }

  /** Records every file under a place, and tells whether that could be done. */
  async descend(place: Place, honoursIgnores: boolean, tools = ['read_file']): Promise<boolean> {
    if ((await this.#stat(place.absolute))?.type !== 'directory') return true;
    const listed = honoursIgnores && place.relative === '.' && (await this.#stat(`${place.absolute}/.git`));
    const files = await (listed ? this.#unignored(place.absolute) : this.#walk(place.absolute)).catch(() => undefined);
    if (!files) return this.unknown(posix.join(place.relative, '**'), tools);
    for (const file of files) {
      const target = await this.#paths.target(this.#paths.placeOf(file)!, this.#scope);
      for (const tool of tools) this.#targets.set(`${tool} ${target.value}`, { ...target, tool });
    }
    return true;
  }

  async isFolder(word: string, folder: string): Promise<boolean> {
    const place = await this.#paths.locate(word, folder).catch(() => undefined);
    return !!place && (word.endsWith('/') || (await this.#stat(place.absolute))?.type === 'directory');
  }

  /** Whether the root is a repository whose own configuration starts no program. */
  async hasPlainRepository(): Promise<boolean> {
    const git = `${this.#paths.workspace.root}/.git`;
    const [config, ...others] = await Promise.all(
      ['config', 'commondir', 'hooks/post-index-change'].map((name) => this.#stat(`${git}/${name}`)),
    );
    if (config?.type !== 'file' || config.size > 65_536 || others.some(Boolean)) return false;
    const lines = (await text(this.#paths.workspace.read(`${git}/config`))).split('\n');
    return lines.every((line) => PLAIN_GIT_SETTING.test(line));
  }

  #stat(path: string) {
    return this.#paths.workspace.stat(path).catch(() => undefined);
  }

  async #unignored(root: string): Promise<string[] | undefined> {
    const files: string[] = [];
    for await (const file of this.#paths.workspace.files(root, this.#scope.signal)) {
      // These can bring back what `.gitignore` leaves out.
      if (--this.#names < 0 || /\/\.(rg)?ignore$/.test(file)) return undefined;
      files.push(file);
    }
    return files;
  }

  async #walk(start: string): Promise<string[] | undefined> {
    const [folders, files] = [[start], [] as string[]];
    for (const folder of folders) {
      if (--this.#listings < 0) return undefined;
      for (const { name, type } of await this.#paths.workspace.entries(folder)) {
        if (--this.#names < 0) return undefined;
        const path = type === 'link' ? (await this.#paths.locate(name, folder))?.absolute : posix.join(folder, name);
        if (!path) return undefined;
        const isFolder = (type === 'link' ? (await this.#stat(path))?.type : type) === 'directory';
        // One target stands for all of git's data.
        if (!isFolder || name === '.git') files.push(path);
        else if (!folders.includes(path)) folders.push(path);
      }
    }
    return files;
  }
}
