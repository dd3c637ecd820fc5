/**
 * On one real server with its default durability: steps per second beside LangGraph's checkpointer, the time to take
 * over a turn, and what waiting sessions cost an idle worker. Usage: node bench/postgres.ts [steps | take-over | idle]
 */

import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import pg from 'pg';
import { createHarness, defineTool, type HarnessOptions } from 'turnkeep';
import { postgresStore, startWorker } from 'turnkeep/postgres';
import { fakeModel } from 'turnkeep/testing';
import { z } from 'zod';
import { startPostgres, type PostgresServer } from '../test/postgres/server.ts';
import { instantModel } from './support/instant-model.ts';
import { elapsedMs, medianTimes } from './support/timing.ts';

const [SESSIONS, STEPS, ROUNDS, WAITING] = [200, 10, 3, 100_000];
const RESULT = 'x'.repeat(200);
const inputSchema = z.object({ n: z.number() });

type Subject = { turn(id: string): Promise<unknown>; close(): Promise<void> };

/** A `write` tool, whose start is committed before it runs. Every commit waits for the disk. */
function turnkeep(url: string, execute: () => string): Subject {
  const harness = createHarness({
    model: () => instantModel((n) => (n < STEPS - 1 ? [{ tool: 'work', input: { n } }] : [])),
    tools: { work: defineTool({ description: 'Works.', inputSchema, execute }) },
    permissions: { mode: 'trust' },
    store: postgresStore(url),
    concurrency: SESSIONS,
  });
  return { turn: (id) => harness.session(id).run('Go.', { id }), close: () => harness.close() };
}

/** Its leanest agent: a bare graph, with no chat model class and no streaming. Both have pools of ten connections. */
async function langGraph(url: string, execute: () => string, durability: 'sync' | 'async'): Promise<Subject> {
  const { AIMessage } = await import('@langchain/core/messages');
  const { tool } = await import('@langchain/core/tools');
  const { MessagesAnnotation, StateGraph } = await import('@langchain/langgraph');
  const { ToolNode, toolsCondition } = await import('@langchain/langgraph/prebuilt');
  const { PostgresSaver } = await import('@langchain/langgraph-checkpoint-postgres');
  const checkpointer = PostgresSaver.fromConnString(url, { schema: `langgraph_${durability}` });
  await checkpointer.setup();
  const reply = (n: number) =>
    n < STEPS - 1
      ? new AIMessage({ content: '', tool_calls: [{ id: `c${n}`, name: 'work', args: { n } }] })
      : new AIMessage('word '.repeat(20));
  const graph = new StateGraph(MessagesAnnotation)
    .addNode('model', ({ messages }) => ({ messages: [reply(messages.length >> 1)] }))
    .addNode('tools', new ToolNode([tool(execute, { name: 'work', description: 'Works.', schema: inputSchema })]))
    .addEdge('__start__', 'model')
    .addConditionalEdges('model', toolsCondition)
    .addEdge('tools', 'model')
    .compile({ checkpointer });
  const input = { messages: [{ role: 'user', content: 'Go.' }] };
  return {
    turn: (id) => graph.invoke(input, { durability, recursionLimit: 4 * STEPS, configurable: { thread_id: id } }),
    close: () => checkpointer.end(),
  };
}

async function steps({ url }: PostgresServer): Promise<void> {
  let calls = 0;
  const execute = () => (calls++, RESULT);
  const subjects = Object.entries({
    Turnkeep: turnkeep(url, execute),
    'LangGraph, durability "sync" (waits for each checkpoint, as Turnkeep does)': await langGraph(url, execute, 'sync'),
    'LangGraph, durability "async" (its default; goes on meanwhile)': await langGraph(url, execute, 'async'),
  });
  async function round({ turn }: Subject): Promise<void> {
    calls = 0;
    await Promise.all(Array.from({ length: SESSIONS }, () => turn(randomUUID())));
    assert.equal(calls, SESSIONS * (STEPS - 1));
  }
  const cases = Object.fromEntries(subjects.map(([name, subject]) => [name, () => round(subject)]));
  const times = await medianTimes(cases, { rounds: ROUNDS, warmUp: 1 });
  console.log(`${SESSIONS} concurrent sessions of ${STEPS} steps, median of ${ROUNDS} rounds (target: 3x)`);
  for (const [name, { close }] of subjects) {
    const ms = times[name]!;
    const ratio = name === 'Turnkeep' ? '' : `; Turnkeep is ${(ms / times.Turnkeep!).toFixed(1)}x`;
    console.log(`  ${name}: ${((SESSIONS * STEPS * 1000) / ms).toFixed(0)} steps/s${ratio}`);
    await close();
  }
}

const failover = (url: string, model: HarnessOptions['model']) =>
  createHarness({ model, store: postgresStore(url, { schema: 'failover' }) });

/** The replica that goes away, just after it has taken a lease: the worst moment. */
async function victim(url: string): Promise<void> {
  const harness = failover(
    url,
    fakeModel(() => new Promise(() => process.send!('asking'))),
  );
  const worker = await startWorker(harness);
  process.once('SIGTERM', () => worker.stop().then(() => process.exit()));
  await harness.session(randomUUID()).submit('Go.');
}

async function takeOver({ url }: PostgresServer): Promise<void> {
  let asked = Promise.withResolvers<void>();
  const model = fakeModel(() => (asked.resolve(), 'done'));
  const worker = await startWorker(failover(url, model));
  async function secondsAfter(signal: NodeJS.Signals): Promise<number> {
    const child = fork(import.meta.filename, ['victim', url]);
    await once(child, 'message');
    asked = Promise.withResolvers();
    return (await elapsedMs(() => (child.kill(signal), asked.promise))) / 1000;
  }
  const clean = [];
  for (let round = 0; round < 5; round++) clean.push(await secondsAfter('SIGTERM'));
  console.log(`take-over after a clean shutdown, worst of 5: ${Math.max(...clean).toFixed(2)} s (target: 1)`);
  console.log(`take-over after SIGKILL: ${(await secondsAfter('SIGKILL')).toFixed(1)} s (target: 15)`);
  await worker.stop();
}

async function idle({ url, query }: PostgresServer): Promise<void> {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc') as () => void;
  let statements = 0;
  const pool = new pg.Pool({ connectionString: url }).on('acquire', () => statements++);
  const harness = createHarness({
    model: fakeModel(({ step }) => (step ? 'done' : { call: 'work', input: { n: 0 } })),
    tools: { work: defineTool({ description: 'Works.', inputSchema, execute: () => RESULT }) },
    store: postgresStore(pool, { schema: 'idle' }),
  });
  await startWorker(harness);
  const { pending } = await harness.session('first').run('Go.');

  const ROWS_READ =
    "select seq_tup_read + idx_tup_fetch as n from pg_stat_user_tables where relid = 'idle.sessions'::regclass";
  const rowsRead = async () => Number((await query(ROWS_READ))[0]!.n);
  async function observe(waiting: number): Promise<void> {
    // The server's counters lag.
    await sleep(2000);
    const [statementsBefore, rowsBefore] = [statements, await rowsRead()];
    // A whole round of pg-boss's supervision.
    await sleep(10_000);
    const [sent, rows] = [statements - statementsBefore, (await rowsRead()) - rowsBefore];
    collect();
    const heap = (process.memoryUsage().heapUsed / 2 ** 20).toFixed(1);
    console.log(
      `idle worker, ${waiting} waiting: heap ${heap} MB; in 10 s, ${sent} statements, ${rows} session rows read`,
    );
  }
  await observe(1);
  // Copies of a session that really waits. One is answered at the end, to show that they work.
  const COLUMNS = 'harness, tenant, uid, status, owner, head, child, lease_until, created_at, updated_at';
  await query(`with copies as (
      insert into idle.sessions (id, ${COLUMNS}) select n, ${COLUMNS} from idle.sessions, generate_series(2, ${WAITING}) n returning pk)
    insert into idle.entries select pk, seq, key, data from copies, idle.entries`);
  await observe(WAITING);
  const answer = await harness.session(String(WAITING)).respond(pending[0]!.id, { approve: true });
  assert.equal((await answer.result()).text, 'done');
  await harness.close();
  await pool.end();
}

const [only, victimUrl] = process.argv.slice(2);
if (only === 'victim') await victim(victimUrl!);
else {
  const server = await startPostgres();
  for (const [name, part] of Object.entries({ steps, 'take-over': takeOver, idle }))
    if (!only || only === name) await part(server);
  server.remove();
}
