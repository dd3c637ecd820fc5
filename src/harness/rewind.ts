import { HarnessError } from '../common/harness-error.js';
import { blobsOf } from '../session/blobs.js';
import type { Entry } from '../session/entries.js';
import type { StateChange } from '../session/hooks.js';
import { SessionLog } from '../session/log.js';
import { standing } from '../session/replay.js';
import type { RewindReport } from '../session/types.js';
import type { Run } from '../turn/run.js';

/** Takes a session back to just before a turn. Plugins undo their effects first, so a crash midway can be retried. */
export async function rewind(run: Run, turnId: string): Promise<RewindReport> {
  const entries = standing(await run.log.readAll());
  const start = entries.findIndex((entry) => entry.type === 'turn.started' && entry.turnId === turnId);
  if (start < 0)
    throw new HarnessError(
      'not_found',
      `Session "${run.log.key.id}" has no turn "${turnId}", or it has been rewound already.`,
    );
  const changes = (await changesIn(run.log, entries.slice(start))).sort((a, b) => a.at - b.at);
  const report: RewindReport = { restored: [], skipped: [] };
  for (const hook of run.hooks.onRewind) {
    const { restored = [], skipped = [] } = (await hook({ changes })) ?? {};
    report.restored.push(...restored);
    report.skipped.push(...skipped);
  }
  await run.commit([{ type: 'session.rewound', to: entries[start]!.seq - 1 }]);
  return report;
}

/** The changes to plugin state in these entries, and in the child sessions that they made. */
async function changesIn({ store, key }: SessionLog, entries: Entry[]): Promise<(StateChange & { at: number })[]> {
  const blobs = blobsOf(store, key);
  const changes = entries.flatMap((entry) =>
    entry.type === 'state.set'
      ? [{ plugin: entry.plugin, key: entry.key, value: entry.value, at: entry.at, blobs }]
      : [],
  );
  const nested = [];
  for (const id of new Set(entries.flatMap((entry) => (entry.type === 'child.created' ? entry.id : [])))) {
    const child = new SessionLog(store, { ...key, id });
    nested.push(
      await changesIn(
        child,
        (await child.readAll()).filter(({ at }) => at >= entries[0]!.at),
      ),
    );
  }
  return [...changes, ...nested.flat()];
}
