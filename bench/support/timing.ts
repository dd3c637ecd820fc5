export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

/** The CPU time that this process has used so far, on all of its threads. */
export function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** The time on the clock that `work` takes. */
export async function elapsedMs(work: () => unknown): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** The median time of each case. Cases take turns, so that the machine's noise falls on all of them alike. */
export async function medianTimes<Name extends string>(
  cases: Record<Name, () => unknown>,
  { rounds, warmUp = 0 }: { rounds: number; warmUp?: number },
): Promise<Record<Name, number>> {
  const runs = Object.entries<() => unknown>(cases).map(([name, work]) => ({ name, work, times: [] as number[] }));
  for (let round = 0; round < warmUp + rounds; round++) {
    for (const { work, times } of runs) times.push(await elapsedMs(work));
  }
  return Object.fromEntries(runs.map(({ name, times }) => [name, median(times.slice(warmUp))])) as Record<Name, number>;
}
