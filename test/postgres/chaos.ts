/**
 * Sends each message to two of four workers, while workers are killed and frozen and the database crashes.
 * Usage: node test/postgres/chaos.ts [seed]. The seed fixes the faults and the routing, but not the timing.
 */

import { fork, type ChildProcess } from 'node:child_process';
import { hash } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { audit } from './chaos-audit.ts';
import type { Message } from './chaos-worker.ts';
import { startPostgres } from './server.ts';

const [WORKERS, SESSIONS, TURNS] = [4, 200, 2000];
const DEADLINE_MS = 300_000;
/** Longer than a lease, so that a frozen worker wakes up to find its sessions gone. */
const FREEZE_MS = 15_000;

interface Replica {
  process: ChildProcess;
  ready: boolean;
  frozen: boolean;
  unacknowledged: Map<string, Message>;
}

const seed = process.argv[2] ?? '1';
const pick = (label: string, count: number) => hash('sha256', `${seed} ${label}`, 'buffer').readUInt32BE() % count;
const began = Date.now();
const log = (text: string) => console.log(`${((Date.now() - began) / 1000).toFixed(1).padStart(6)} s  ${text}`);

function fail(reason: string): never {
  console.error(`FAILED with seed ${seed}: ${reason}`);
  process.exit(1);
}

async function until(done: () => unknown): Promise<void> {
  while (!(await done())) await sleep(50);
}

const replicas: Replica[] = [];
const folder = mkdtempSync(join(tmpdir(), 'turnkeep-chaos-'));
const effectsFile = join(folder, 'effects');
process.on('exit', () => {
  for (const replica of replicas) replica.process.kill('SIGKILL');
  rmSync(folder, { recursive: true, force: true });
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => fail(signal));
setTimeout(() => fail('it did not finish in time'), DEADLINE_MS);
const server = await startPostgres();

/** As a real sender would, it sends again whatever a dead replica had not acknowledged. */
function launch(unacknowledged = new Map<string, Message>()): Replica {
  const child = fork(join(import.meta.dirname, 'chaos-worker.ts'), [server.url, effectsFile]);
  const replica = { process: child, ready: false, frozen: false, unacknowledged };
  child.on('exit', (code, signal) => signal === 'SIGKILL' || fail(`a worker ended by itself (${signal ?? code})`));
  child.on('message', (id: string) => {
    if (id !== 'ready') return unacknowledged.delete(id);
    replica.ready = true;
    for (const message of unacknowledged.values()) child.send(message);
  });
  return replica;
}

function send(replica: Replica, message: Message): void {
  replica.unacknowledged.set(message.id, message);
  if (replica.ready) replica.process.send(message);
}

const faults = {
  SIGKILL(index: number) {
    const { process: child, unacknowledged } = replicas[index]!;
    child.removeAllListeners('message').on('error', () => {});
    child.kill('SIGKILL');
    replicas[index] = launch(unacknowledged);
  },
  SIGSTOP(index: number) {
    const replica = replicas[index]!;
    replica.frozen = replica.process.kill('SIGSTOP');
    setTimeout(() => (replica.frozen = !replica.process.kill('SIGCONT')), FREEZE_MS);
  },
  async 'database crash'() {
    // A replica that starts while the database is away gives up.
    await until(() => replicas.every(({ ready }) => ready));
    await server.stop('immediate');
    await server.start();
  },
};
const KINDS = ['SIGKILL', 'SIGKILL', 'SIGKILL', 'SIGKILL', 'SIGSTOP', 'SIGSTOP', 'database crash'] as const;
const plan = KINDS.map((kind, n) => ({ kind, order: pick(`order ${n}`, 1000) })).sort((a, b) => a.order - b.order);
const faultEvery = Math.ceil(TURNS / (plan.length + 1));

const messages = Array.from({ length: TURNS }, (_, n) => ({
  sessionId: `s${pick(`session ${n}`, SESSIONS)}`,
  id: `m${n}`,
}));
for (let index = 0; index < WORKERS; index++) replicas.push(launch());
await until(() => replicas.every(({ ready }) => ready));

let striking = Promise.resolve();
for (const [n, message] of messages.entries()) {
  const first = pick(`first ${n}`, WORKERS);
  for (const index of [first, (first + 1 + pick(`second ${n}`, WORKERS - 1)) % WORKERS])
    send(replicas[index]!, message);
  // Messages keep pace with the workers, so that each fault meets work under way.
  await sleep(5);
  await until(() => replicas.every(({ frozen, unacknowledged }) => frozen || unacknowledged.size < 40));
  const fault = n % faultEvery ? undefined : plan[n / faultEvery - 1];
  if (!fault) continue;
  await striking;
  const awake = replicas.flatMap(({ frozen, ready }, index) => (frozen || !ready ? [] : [index]));
  const index = awake[pick(`victim ${n}`, awake.length)] ?? 0;
  log(`after ${n} messages: ${fault.kind}${fault.kind === 'database crash' ? '' : ` for worker ${index}`}`);
  striking = Promise.resolve(faults[fault.kind](index));
}
await striking;
await until(() => replicas.every(({ frozen, unacknowledged }) => !frozen && !unacknowledged.size));
log('every message is acknowledged twice');
// Nothing asks for a result, so only the workers can bring this about.
await until(async () => !(await server.query("select 1 from turnkeep.sessions where status <> 'idle' limit 1")).length);

const { problems, summary } = await audit(server.url, messages, readFileSync(effectsFile, 'utf8').trim().split('\n'));
log(summary);
if (problems.length) fail(`${problems.length} problems, such as:\n${problems.slice(0, 20).join('\n')}`);
log(`passed with seed ${seed}`);
process.exit(0);
