import { randomUUID } from 'node:crypto';
import {
  constants,
  createReadStream,
  existsSync,
  lstatSync,
  readlinkSync,
  realpathSync,
  statSync,
  type Dirent,
  type Stats,
} from 'node:fs';
import * as fs from 'node:fs/promises';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { HarnessError } from 'turnkeep';
import { listFiles, searchFiles } from './ripgrep.js';
import { spawnLocal } from './shell/local-process.js';
import type { FileInfo, Sandbox, Workspace } from './workspace.js';

export interface LocalWorkspaceOptions {
  /** Confines commands. Without one, they have the rights of this process. */
  sandbox?: Sandbox;
  /** Default: the host name and the root. Set it for a volume that moves between machines. */
  id?: string;
}

const MAX_LINKS = 40;

/** A folder on this machine. */
export function localWorkspace(folder: string, { sandbox, id }: LocalWorkspaceOptions = {}): Workspace {
  if (!folder || !statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new HarnessError('invalid_options', `The workspace root ${JSON.stringify(folder)} is not a folder.`);
  }
  const root = realpathSync.native(folder);
  return {
    id: id ?? `${hostname()}:${root}`,
    root,
    realPath: (path) => new Promise((resolve) => resolve(realPath(path, MAX_LINKS))),
    async stat(path) {
      const stats = await fs.stat(path).catch(ifMissing);
      return (
        stats && {
          type: typeOf(stats),
          size: stats.size,
          version: `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`,
        }
      );
    },
    read: (path) => createReadStream(path),
    write,
    remove: (path) => fs.rm(path, { force: true }),
    async entries(path) {
      const entries = await fs.readdir(path, { withFileTypes: true });
      return entries.map((entry) => ({ name: entry.name, type: entry.isSymbolicLink() ? 'link' : typeOf(entry) }));
    },
    files: (path, signal) => listFiles(root, path, signal),
    search: (query) => searchFiles(root, query),
    spawn: (command, options) => spawnLocal(root, command, options, sandbox),
  };
}

const typeOf = (entry: Stats | Dirent): FileInfo['type'] =>
  entry.isFile() ? 'file' : entry.isDirectory() ? 'directory' : 'other';

function ifMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code === 'ENOENT' || error.code === 'ENOTDIR' || error.code === 'ENAMETOOLONG') return undefined;
  throw error;
}

/** Synchronous, since a trip to the thread pool costs more than these calls, and each word of a command makes several. */
function realPath(path: string, linksLeft: number): string {
  if (existsSync(path)) return realpathSync.native(path);
  const folder = realPath(dirname(path), linksLeft);
  const here = join(folder, basename(path));
  let stats: Stats | undefined;
  try {
    stats = lstatSync(here, { throwIfNoEntry: false });
  } catch (error) {
    ifMissing(error as NodeJS.ErrnoException);
  }
  if (!stats?.isSymbolicLink()) return here;
  if (!linksLeft) throw new Error(`${path} has too many levels of links.`);
  // A link to something missing still decides where a write would land.
  const link = readlinkSync(here);
  return realPath(link.startsWith('/') ? link : `${folder}/${link}`, linksLeft - 1);
}

async function write(path: string, content: Uint8Array): Promise<void> {
  const old = await fs.stat(path).catch(ifMissing);
  if (!old) await fs.mkdir(dirname(path), { recursive: true });
  // A rename would get around a read-only mode, and part the file from its other names.
  else await fs.access(path, constants.W_OK);
  if (old && old.nlink > 1) return writeInPlace(path, content);
  const temporary = join(dirname(path), `.turnkeep-${randomUUID()}.tmp`);
  try {
    await fs.writeFile(temporary, content, { flag: 'wx', flush: true, mode: old ? 0o600 : 0o666 });
    if (old) {
      await fs.chown(temporary, old.uid, old.gid).catch(() => {});
      await fs.chmod(temporary, old.mode);
    }
    await fs.rename(temporary, path);
  } catch (error) {
    await fs.rm(temporary, { force: true });
    throw error;
  }
}

/** Overwrites without truncating first, so that the old content still has its room if the disk is full. */
async function writeInPlace(path: string, content: Uint8Array): Promise<void> {
  const old = await fs.readFile(path);
  const overwrite = (bytes: Uint8Array) =>
    fs.writeFile(path, bytes, { flag: 'r+', flush: true }).then(() => fs.truncate(path, bytes.length));
  await overwrite(content).catch(async (error: unknown) => {
    await overwrite(old);
    throw error;
  });
}
