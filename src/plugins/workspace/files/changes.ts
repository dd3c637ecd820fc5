import { buffer } from 'node:stream/consumers';
import { messageOf, type RewindReport, type StateChange, type ToolContext } from 'turnkeep';
import type { Paths, Place } from '../paths.js';
import type { Workspace } from '../workspace.js';
import { hashOf, MAX_FILE_BYTES } from './tracker.js';

export const PLUGIN = 'workspace';

/** Each change overwrites this one key, so that the state stays small. The log keeps them all. */
const KEY = 'change';

interface Change {
  workspace: string;
  path: string;
  /** The old content, if there was a file. */
  before?: { blob: string; hash: string };
  after: string;
}

const turns = new Map<string, Promise<unknown>>();

/** Runs changes to one real path one after another, whichever session of this process makes them. */
export function inOrder<T>(workspace: Workspace, { absolute }: Place, work: () => Promise<T>): Promise<T> {
  const key = `${workspace.id}\0${absolute}`;
  const result = (turns.get(key) ?? Promise.resolve()).then(work);
  const settled: Promise<unknown> = result.catch(() => {}).then(() => turns.get(key) === settled && turns.delete(key));
  turns.set(key, settled);
  return result;
}

/** Puts the old content on record, and then writes the new. */
export async function backUpAndWrite(
  workspace: Workspace,
  place: Place,
  before: Buffer | undefined,
  after: Buffer,
  context: ToolContext,
): Promise<void> {
  const backup = before && { blob: await context.blobs.put(before), hash: hashOf(before) };
  context.state.set(KEY, {
    workspace: workspace.id,
    path: place.relative,
    before: backup,
    after: hashOf(after),
  } satisfies Change);
  await context.state.save();
  context.signal.throwIfAborted();
  // The commit took time, in which an editor or another process may have saved the file.
  if ((await currentHash(workspace, place)) !== backup?.hash)
    throw new Error(`${place.relative} has just been changed by someone else. Read it again.`);
  await workspace.write(place.absolute, after);
}

async function currentHash(workspace: Workspace, { absolute }: Place): Promise<string | undefined> {
  const info = await workspace.stat(absolute);
  return (
    info &&
    (info.type === 'file' && info.size <= MAX_FILE_BYTES ? hashOf(await buffer(workspace.read(absolute))) : info.type)
  );
}

/** Puts back the files that these changes touched, but for those that anything else has changed in between or since. */
export async function undoChanges(paths: Paths, all: StateChange[]): Promise<RewindReport> {
  const report: RewindReport = { restored: [], skipped: [] };
  const own = all
    .filter(({ plugin, key }) => plugin === PLUGIN && key === KEY)
    .map(({ value, blobs }) => ({ ...(value as unknown as Change), blobs }));
  for (const changes of Map.groupBy(own, ({ workspace, path }) => `${workspace}\0${path}`).values()) {
    const { path } = changes[0]!;
    const reason = await undoFile(paths, changes).catch(messageOf);
    if (reason) report.skipped.push({ path, reason });
    else report.restored.push(path);
  }
  return report;
}

/** Resolves to why the file was left alone, if it was. */
async function undoFile(paths: Paths, changes: (Change & Pick<StateChange, 'blobs'>)[]): Promise<string | undefined> {
  const { workspace } = paths;
  const { path, before, blobs, workspace: id } = changes[0]!;
  if (id !== workspace.id) return `It is in another workspace (${id}).`;
  const place = await paths.require(path);
  if (place.relative !== path) return 'Its path now leads somewhere else.';
  return inOrder(workspace, place, async () => {
    let hash = await currentHash(workspace, place);
    if (hash === before?.hash) return undefined;
    for (const change of changes.toReversed()) {
      // A change that is on record may never have been written.
      if (hash !== change.after && hash !== change.before?.hash) return 'Something else has changed it since.';
      hash = change.before?.hash;
    }
    if (!before) return void (await workspace.remove(place.absolute));
    const content = await blobs.get(before.blob);
    return content ? void (await workspace.write(place.absolute, content)) : 'Its backup is gone.';
  });
}
