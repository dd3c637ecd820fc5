import { randomBytes } from 'node:crypto';
import type { SessionInfo } from 'turnkeep';
import type { CommandRun } from './command-run.js';

export const MAX_RUNNING_JOBS = 8;
/** How many jobs that have ended keep their unread output, in the whole harness. */
const MAX_ENDED_JOBS = 256;

const ownerOf = ({ tenant, id }: SessionInfo) => JSON.stringify([tenant, id]);

/** Every process of one harness. Those in the background have an id, which only their own session can use. */
export class Jobs {
  readonly #starts = new Set<Promise<CommandRun>>();
  readonly #jobs = new Map<string, { owner: string; run: CommandRun }>();
  readonly #ended = new Set<string>();

  /** Has a command, and whatever it leaves running, end with the harness, even if it is still starting then. */
  hold(start: Promise<CommandRun>): Promise<CommandRun> {
    const release = () => this.#starts.delete(start);
    this.#starts.add(start);
    void start.then((run) => run.ended).then(release, release);
    return start;
  }

  requireRoom(session: SessionInfo): void {
    const running = this.#idsOf(session).filter((id) => this.#jobs.get(id)!.run.running);
    if (running.length < MAX_RUNNING_JOBS) return;
    throw new Error(
      `${running.length} jobs are running, which is the limit. Stop one with shell_job: ${running.join(', ')}.`,
    );
  }

  /** The id is random, so that one from before a restart never names another job. */
  add(session: SessionInfo, run: CommandRun): string {
    const id = `job-${randomBytes(5).toString('hex')}`;
    this.#jobs.set(id, { owner: ownerOf(session), run });
    void run.ended.then(() => {
      this.#ended.add(id);
      if (this.#ended.size <= MAX_ENDED_JOBS) return;
      const [oldest] = this.#ended;
      this.#ended.delete(oldest!);
      this.#jobs.delete(oldest!);
    });
    return id;
  }

  get(session: SessionInfo, id: string): CommandRun {
    const job = this.#jobs.get(id);
    if (job?.owner === ownerOf(session)) return job.run;
    const ids = this.#idsOf(session);
    const advice = ids.length ? `This session's jobs are: ${ids.join(', ')}.` : 'Start one with run_shell.';
    throw new Error(`There is no job ${JSON.stringify(id)}. Jobs don't survive a restart. ${advice}`);
  }

  async close(): Promise<void> {
    const stop = async (start: Promise<CommandRun>) => (await start.catch(() => undefined))?.stop();
    await Promise.all([...this.#starts].map(stop));
  }

  #idsOf(session: SessionInfo): string[] {
    const owner = ownerOf(session);
    return [...this.#jobs].filter(([, job]) => job.owner === owner).map(([id]) => id);
  }
}
