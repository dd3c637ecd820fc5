const IDLE_MS = 500;
const GATHER_MS = 10;
/** Under a backlog, sweeps take at most a fifth of the time. */
const REST_FACTOR = 4;

/** Runs `sweep` twice a second, and sooner when hurried, one at a time. `sweep` must not reject. */
export function startSweeper(sweep: () => Promise<void>): { hurry(): void; stop(): void } {
  let timer: NodeJS.Timeout | undefined = setTimeout(run);
  let [hurried, stopped, restMs] = [true, false, GATHER_MS];

  function schedule(): void {
    clearTimeout(timer);
    if (!stopped) timer = setTimeout(run, hurried ? restMs : IDLE_MS);
  }

  async function run(): Promise<void> {
    [timer, hurried] = [undefined, false];
    const began = performance.now();
    await sweep();
    restMs = Math.min(IDLE_MS, Math.max(GATHER_MS, (performance.now() - began) * REST_FACTOR));
    schedule();
  }

  return {
    hurry() {
      if (hurried) return;
      hurried = true;
      if (timer) schedule();
    },
    stop() {
      stopped = true;
      clearTimeout(timer);
    },
  };
}
