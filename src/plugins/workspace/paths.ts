import { posix } from 'node:path';
import type { Matcher, Scope, Target } from 'turnkeep';
import { compileGlob } from './glob.js';
import { AGENT_CONFIG_CAUTION, sensitivityOf } from './sensitive.js';
import type { Workspace } from './workspace.js';

/** A real path inside the workspace. */
export interface Place {
  absolute: string;
  /** From the root, which is `.` itself. Rules and the model see this one. */
  relative: string;
}

const MAX_PATH_LENGTH = 4096;

/** Turns the paths that a model writes into real ones, and into targets for rules. */
export class Paths {
  readonly workspace: Workspace;
  readonly #sensitive: string[];
  readonly #globs = new Map<string, (path: string) => boolean>();
  /** By the list that was given, since harnesses and sessions with different lists may share one plugin. */
  readonly #realPaths = new WeakMap<readonly string[], Promise<string[]>>();

  /** `sensitive` holds the host's own globs, beside the built-in names. */
  constructor(workspace: Workspace, sensitive: string[] = []) {
    this.workspace = workspace;
    this.#sensitive = sensitive;
  }

  /** The real place of a path, or nothing if it is outside the root. `from` is an absolute folder. */
  async locate(path: string, from = this.workspace.root): Promise<Place | undefined> {
    if (path.length > MAX_PATH_LENGTH || path.includes('\0')) return undefined;
    // Not normalised first: after a link, `..` leaves the link's target.
    return this.placeOf(await this.workspace.realPath(path.startsWith('/') ? path : `${from}/${path}`));
  }

  /** As `locate`, but throws an error for the model. */
  async require(path: string): Promise<Place> {
    const place = await this.locate(path);
    if (place) return place;
    throw new Error(
      `${JSON.stringify(path.slice(0, 200))} is outside the workspace, or a link that leads outside it. Use a path under ${this.workspace.root}.`,
    );
  }

  /** The place of a path that is real already. */
  placeOf(absolute: string): Place | undefined {
    const { root } = this.workspace;
    if (absolute === root) return { absolute, relative: '.' };
    const prefix = root === '/' ? root : `${root}/`;
    return absolute.startsWith(prefix) ? { absolute, relative: absolute.slice(prefix.length) } : undefined;
  }

  /** A place as a target, with a caution if it is sensitive. `tool` names another tool whose rules are to judge it. */
  async target(
    { absolute, relative }: Place,
    { storePaths, configPaths }: Pick<Scope, 'storePaths' | 'configPaths'>,
    tool?: string,
  ): Promise<Target> {
    const why =
      relative
        .split('/')
        .map((name, index, { length }) => sensitivityOf(name, index === length - 1))
        .find(Boolean) ??
      ((await this.#covers(storePaths, absolute)) ? "is the agent's own store" : undefined) ??
      ((await this.#covers(configPaths, absolute)) ? AGENT_CONFIG_CAUTION : undefined) ??
      (this.#sensitive.some((glob) => this.matches(glob, { value: relative }, 'deny'))
        ? 'is marked as sensitive'
        : undefined);
    return { value: relative, tool, caution: why && `${relative} ${why}.` };
  }

  /**
   * Matches a rule's glob. A rule that restricts is read widely: in any case, for all under a folder, and a bare name
   * at any depth. A rule that allows is read as written, and covers a sensitive path only if it singles it out.
   */
  readonly matches: Matcher = (pattern, { value, caution }, verdict) => {
    const path = value.normalize();
    if (verdict !== 'allow') return this.#glob(pattern, true)(path);
    const isMatch = this.#glob(pattern, false);
    if (!caution || !isMatch(path)) return !caution && isMatch(path);
    const names = path.split('/');
    const sensitive = names.findIndex((name, index) => sensitivityOf(name, index === names.length - 1));
    return !isMatch(names.with(sensitive, 'an-ordinary-name').join('/'));
  };

  /** Whether a real path is one of `paths`, or under one that is in the workspace, in any case. */
  async #covers(paths: readonly string[], absolute: string): Promise<boolean> {
    if (!this.#realPaths.has(paths))
      this.#realPaths.set(paths, Promise.all(paths.map((path) => this.workspace.realPath(path))));
    return (await this.#realPaths.get(paths)!).some(
      (path) => this.placeOf(path) && `${absolute}/`.toLowerCase().startsWith(`${path}/`.toLowerCase()),
    );
  }

  #glob(pattern: string, wide: boolean): (path: string) => boolean {
    const key = `${wide} ${pattern}`;
    if (!this.#globs.has(key)) {
      const written = pattern.normalize();
      const inside = written.startsWith('/')
        ? (this.placeOf(posix.normalize(written))?.relative ?? written.slice(1))
        : written;
      const glob = inside
        .replace(/^(\.\/)+/, '')
        .replace(/^\.?$/, '**')
        .replace(/\/$/, '/**');
      const anywhere = wide && !written.includes('/') ? `**/${glob}` : glob;
      const plainBraces = anywhere.replace(/(?<!\\)[{}]/g, '[$&]');
      const forms = wide ? [...new Set([anywhere, plainBraces])].flatMap((form) => [form, `${form}/**`]) : [glob];
      const matchers = forms.map((form) => compileGlob(form, { anyCase: wide }));
      const isMatch = (path: string) => matchers.some((matcher) => matcher(path));
      // A name such as `[id].ts` is also itself, and picomatch never matches `.`.
      this.#globs.set(key, (path) => path === glob || isMatch(path) || (path === '.' && glob === '**'));
    }
    return this.#globs.get(key)!;
  }
}
