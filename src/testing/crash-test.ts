import {
  createHarness,
  memoryStore,
  messageOf,
  type Entry,
  type Harness,
  type HarnessOptions,
  type SessionStore,
} from 'turnkeep';

export interface CrashScenario<Context = unknown> {
  /**
   * The options of each process. `sideEffect` records something that must not happen more often than in a run with no
   * crash; calls of `write` tools are recorded anyway. The model must answer from its request alone.
   */
  options(sideEffect: (label: string) => void): Omit<HarnessOptions<Context>, 'store'>;
  /** What a process does before it recovers, such as making a workflow runner. */
  setUp?(harness: Harness<Context>): unknown;
  /** Drives the harness, and throws if the result is wrong. After a crash it runs again, so give commands ids. */
  run(harness: Harness<Context>): Promise<unknown>;
}

export interface CrashReport {
  /** The commits of a run with no crash. */
  commits: number;
  /** The crashes tried: one before and one after each commit. */
  crashes: number;
  /** How often each side effect happened in the run with no crash. */
  effects: Record<string, number>;
}

interface CrashPoint {
  commit: number;
  written: boolean;
}

/**
 * Runs a scenario once whole, and then once for each commit, stopping the process there and resuming in a new one.
 * Rejects with a list of each repeated side effect, lost input and failed run.
 */
export async function crashTest<Context = unknown>(scenario: CrashScenario<Context>): Promise<CrashReport> {
  const clean = await trial(scenario);
  if (clean.lost.length && !clean.effects.size)
    throw new Error(
      'crashTest has nothing to check: with no crash, no side effect happened, and a turn was left unfinished. Allow the tool in `permissions`, or answer its request in `run`.',
    );
  const problems: string[] = [];
  for (let commit = 1; commit <= clean.commits; commit++) {
    for (const written of [false, true]) {
      const found = await trial(scenario, { commit, written }).then(
        ({ effects, lost }) => [
          ...[...effects]
            .filter(([label, count]) => count > (clean.effects.get(label) ?? 1))
            .map(([label, count]) => `${label} happened ${count} times`),
          ...lost
            .filter((id) => !clean.lost.includes(id))
            .map((id) => `the input "${id}" was accepted, but its turn never ended`),
        ],
        (error: unknown) => [`the resumed run failed: ${messageOf(error)}`],
      );
      problems.push(...found.map((problem) => `- crash ${written ? 'after' : 'before'} commit ${commit}: ${problem}`));
    }
  }
  if (problems.length)
    throw new Error(
      `crashTest found ${problems.length} problems in ${clean.commits} commits:\n${problems.slice(0, 20).join('\n')}`,
    );
  return { commits: clean.commits, crashes: clean.commits * 2, effects: Object.fromEntries(clean.effects) };
}

async function trial<Context>(scenario: CrashScenario<Context>, point?: CrashPoint) {
  const disk = memoryStore();
  const effects = new Map<string, number>();
  const writes = new Set<string>();
  const open = new Map<string, string>();
  let commits = 0;
  const record = (label: string) => void effects.set(label, (effects.get(label) ?? 0) + 1);

  function observe(session: string, entry: Entry): void {
    if (entry.type === 'call.started' && entry.review.effect === 'write' && !entry.review.internal)
      writes.add(`${session} ${entry.callId}`);
    if (entry.type === 'input.accepted') open.set(`${session} ${entry.id}`, entry.id);
    if (entry.type === 'input.taken' && entry.id !== entry.turnId) open.delete(`${session} ${entry.id}`);
    if (entry.type === 'turn.ended') open.delete(`${session} ${entry.outcome.turnId}`);
  }

  /** Runs one process. Resolves to whether it crashed. */
  async function live(crashAt?: CrashPoint): Promise<boolean> {
    const crash = Promise.withResolvers<true>();
    let dead = false;
    const store: SessionStore = {
      ...disk,
      async append(session, commit) {
        const fatal = !dead && ++commits === crashAt?.commit;
        const stored = !dead && (!fatal || crashAt.written) && (await disk.append(session, commit));
        if (stored) for (const { data } of commit.entries) observe(session.id, JSON.parse(data) as Entry);
        if (fatal) crash.resolve((dead = true));
        if (dead) throw new Error('crashTest has stopped this process');
        return stored;
      },
      setValue: async (...args) => (dead ? undefined : disk.setValue(...args)),
      // Only one process lives at a time, so any other's lease has lapsed.
      read: (...args) => disk.read(...args).then((page) => page && { ...page, record: { ...page.record, leaseMs: 0 } }),
    };
    const harness = createHarness({ ...scenario.options((label) => dead || record(label)), store });
    harness.on('warning', () => {});
    harness.on(
      'tool.started',
      ({ sessionId, callId, tool, input }) =>
        !dead && writes.has(`${sessionId} ${callId}`) && record(`${tool}(${JSON.stringify(input)})`),
    );
    const work = async () => {
      await scenario.setUp?.(harness);
      const recovered = await harness.recover();
      await scenario.run(harness);
      await Promise.allSettled(recovered.map((receipt) => receipt.result()));
      return false;
    };
    try {
      return await Promise.race([crash.promise, work()]);
    } finally {
      await harness.close();
    }
  }

  if (await live(point)) await live();
  return { commits, effects, lost: [...open.values()] };
}
