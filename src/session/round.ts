import { setImmediate } from 'node:timers';

/**
 * How many logs write in one round. Under a burst, turns that are under way get most of each round, so that few are
 * half done in memory at once. Commands keep a share, so that a cancel still gets through.
 */
const SHARES = { owner: 100, command: 8 };

const waiting = { owner: [] as (() => void)[], command: [] as (() => void)[] };
let scheduled = false;

/** Resolves in a coming turn of the event loop, together with other logs' writes, so that a store can group them. */
export const round = (writer: keyof typeof SHARES): Promise<void> =>
  new Promise((resolve) => {
    waiting[writer].push(resolve);
    schedule();
  });

function schedule(): void {
  if (scheduled) return;
  scheduled = true;
  setImmediate(() => {
    scheduled = false;
    for (const writer of ['owner', 'command'] as const)
      for (const resolve of waiting[writer].splice(0, SHARES[writer])) resolve();
    if (waiting.owner.length || waiting.command.length) schedule();
  });
}
