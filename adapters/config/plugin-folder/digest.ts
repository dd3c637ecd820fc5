import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { lstat, readdir, readlink, realpath } from 'node:fs/promises';
import { join, relative, resolve, sep } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { HarnessError } from 'turnkeep';

/** Whether `path` is `folder` or under it. */
export const isInside = (folder: string, path: string): boolean => relative(folder, path).split(sep)[0] !== '..';

/** Digests all in a folder but its `.git`. It reads a file again only if that may have changed. */
export class FolderDigest {
  readonly #root: string;
  readonly #sealed: boolean;
  readonly #known = new Map<string, { version: string; hash: string }>();

  /** A `sealed` folder may have no link to what the digest doesn't cover. */
  constructor(root: string, sealed: boolean) {
    this.#root = root;
    this.#sealed = sealed;
  }

  covers(path: string): boolean {
    return isInside(this.#root, path) && !isInside(join(this.#root, '.git'), path);
  }

  async current(): Promise<string> {
    return `sha256:${await this.#hashOf(this.#root)}`;
  }

  async #hashOf(path: string): Promise<string> {
    const info = await lstat(path);
    const hash = createHash('sha256');
    if (info.isDirectory()) {
      hash.update('folder\0');
      for (const name of (await readdir(path)).sort())
        if (this.covers(join(path, name))) hash.update(`${name}\0${await this.#hashOf(join(path, name))}`);
    } else if (info.isSymbolicLink()) {
      const target = await readlink(path);
      if (this.#sealed && !this.covers(await realpath(path).catch(() => resolve(path, '..', target))))
        throw new HarnessError(
          'invalid_options',
          `${path} is a link out of the plugin's folder, so no digest covers it. Put a copy in its place.`,
        );
      hash.update(`link\0${target}`);
    } else if (info.isFile()) {
      const version = `${info.ino} ${info.size} ${info.ctimeMs}`;
      const known = this.#known.get(path);
      if (known?.version === version) return known.hash;
      await pipeline(createReadStream(path), hash.update('file\0'), { end: false });
      const fresh = { version, hash: hash.digest('hex') };
      // A second write within one tick of the file system's clock would leave the version as it is.
      if (Date.now() - info.ctimeMs > 2000) this.#known.set(path, fresh);
      return fresh.hash;
    }
    return hash.digest('hex');
  }
}
