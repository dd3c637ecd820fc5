// node bench/shapes.ts [name filter]
// CPU per unit of work for shapes of session that are easy to overlook, at the usual size and at ten times that.
// A ratio near 1 means that cost grows no faster than the job.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  createHarness,
  defineTool,
  memoryStore,
  type Harness,
  type HarnessOptions,
  type SessionStore,
  type TurnResult,
} from 'turnkeep';
import { goals, subagents } from 'turnkeep/agents';
import { createClient } from 'turnkeep/client';
import { createHandler, toNodeListener } from 'turnkeep/http';
import { memory } from 'turnkeep/memory';
import { planning } from 'turnkeep/planning';
import { postgresStore } from 'turnkeep/postgres';
import { projectInstructions, skills } from 'turnkeep/skills';
import { sqliteStore } from 'turnkeep/sqlite';
import { workflows } from 'turnkeep/workflow';
import { workspace } from 'turnkeep/workspace';
import { z } from 'zod';
import { startPostgres } from '../test/postgres/server.ts';
import { instantModel } from './support/instant-model.ts';

const filter = process.argv[2] ?? '';
const postgres = await startPostgres();
const root = mkdtempSync(join(tmpdir(), 'turnkeep-bench-'));
const project = join(root, 'project');
for (let n = 0; n < 10; n++) {
  mkdirSync(join(project, `skills/s${n}`), { recursive: true });
  writeFileSync(join(project, `skills/s${n}/SKILL.md`), `---\ndescription: Does task ${n}\n---\nSteps.`);
}
for (let n = 0; n < 100; n++) writeFileSync(join(project, `f${n}.ts`), `export const n = ${n};\n`.repeat(50));
writeFileSync(join(project, 'AGENTS.md'), 'Use tabs.');
execFileSync('git', ['init', '-q'], { cwd: project });

const get = (size: number, effect: 'read' | 'write' = 'read') =>
  defineTool({
    description: 'Gets a page.',
    effect,
    inputSchema: z.object({ n: z.number(), tags: z.array(z.string()).default([]) }),
    execute: ({ n }) => `${n} `.padEnd(size, 'some text '),
  });
const everyPlugin = () => [
  workspace({ root: project }),
  projectInstructions({ root: project }),
  skills({ dirs: [join(project, 'skills')] }),
  memory(),
  planning(),
  subagents(),
  goals(),
  workflows(),
];
const steps = (count: number, calls = 1) =>
  instantModel((n) =>
    Array.from({ length: n < count ? calls : 0 }, (_, index) => ({ tool: 'get', input: { n: n * calls + index } })),
  );

interface Shape {
  /** The usual number of units. */
  size: number;
  /** Whether each unit is a turn of its own. */
  turns?: boolean;
  options(size: number): HarnessOptions;
}

const SHAPES: Record<string, Shape> = {
  'short turns': { size: 300, turns: true, options: () => ({ model: steps(0) }) },
  'short turns, every plugin': { size: 50, turns: true, options: () => ({ model: steps(0), plugins: everyPlugin() }) },
  'steps with Zod tools': { size: 200, options: (size) => ({ model: steps(size), tools: { get: get(2000) } }) },
  'steps with 50 reads': { size: 10, options: (size) => ({ model: steps(size, 50), tools: { get: get(200) } }) },
  'steps with 50 writes': {
    size: 4,
    options: (size) => ({ model: steps(size, 50), tools: { get: get(200, 'write') } }),
  },
  'steps with 1 MB results': { size: 10, options: (size) => ({ model: steps(size), tools: { get: get(2 ** 20) } }) },
  'file reads, every plugin': {
    size: 100,
    options: (size) => ({
      model: instantModel((n) => (n < size ? [{ tool: 'read_file', input: { path: `f${n % 100}.ts` } }] : [])),
      plugins: everyPlugin(),
    }),
  },
};

type Run = (text: string) => Promise<TurnResult>;

async function overHttp(harness: Harness): Promise<Run> {
  const server = createServer(
    toNodeListener(createHandler(harness, { authorize: () => ({ tenant: 'bench', actor: { id: 'ann' } }) })),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  harness.onClosing(() => server.close().closeAllConnections());
  const session = createClient({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` }).session('s');
  return (text) => session.run(text);
}

const sqlite = () => sqliteStore(join(root, `${randomUUID()}.db`));
const WAYS: Record<string, { store: () => SessionStore; connect?: typeof overHttp }> = {
  memory: { store: memoryStore },
  SQLite: { store: sqlite },
  'SQLite over HTTP': { store: sqlite, connect: overHttp },
  Postgres: { store: () => postgresStore(postgres.url) },
};

async function microsecondsPerUnit(shape: Shape, size: number, way: (typeof WAYS)[string]): Promise<number> {
  const harness = createHarness({
    ...shape.options(size),
    name: randomUUID(),
    store: way.store(),
    permissions: { mode: 'trust' },
    limits: { steps: Infinity, tokens: Infinity },
    contextStrategy: { summaryModel: instantModel(() => []) },
  });
  await harness.listSessions();
  const run: Run = (await way.connect?.(harness)) ?? ((text) => harness.session('s').run(text));
  const began = process.cpuUsage();
  for (let turn = 0; turn < (shape.turns ? size : 1); turn++)
    assert.equal((await run(`Message ${turn}`)).status, 'completed');
  const { user, system } = process.cpuUsage(began);
  await harness.close();
  return (user + system) / size;
}

console.log(`| CPU µs per turn or step (ratio at ten times the size) | ${Object.keys(WAYS).join(' | ')} |`);
console.log(`|${' --- |'.repeat(Object.keys(WAYS).length + 1)}`);
for (const [name, shape] of Object.entries(SHAPES).filter(([name]) => name.includes(filter))) {
  const cells: string[] = [];
  for (const way of Object.values(WAYS)) {
    await microsecondsPerUnit(shape, shape.size, way);
    const [usual, large] = [
      await microsecondsPerUnit(shape, shape.size, way),
      await microsecondsPerUnit(shape, shape.size * 10, way),
    ];
    cells.push(`${usual.toFixed(0)} (${(large / usual).toFixed(2)})`);
  }
  console.log(`| ${name} | ${cells.join(' | ')} |`);
}
await postgres.stop();
rmSync(root, { recursive: true });
