import { workflows } from 'turnkeep/workflow';
import { expect, test, vi } from 'vitest';
import { call, spy } from '../support/kit.js';
import { echo, setup, submit } from './workflow-kit.js';

const REVIEW = `type Finding = { file: string };
const found = await Promise.all(['api', 'ui'].map((m) => agent(m).ask<Finding[]>(m)));
return agent('lead').ask(JSON.stringify(found.flat()));`;
const reviewer = (request) =>
  request.toolNames.includes('submit_result') ? submit([{ file: request.inputs[0] }]) : echo(request);

test('a script runs, and checking it runs nothing', async () => {
  const { runner, run, model } = setup(reviewer);
  expect((await runner.check(REVIEW)).diagnostics).toEqual([]);
  expect(model.requests).toEqual([]);
  expect((await run(REVIEW)).value).toBe('re: [{"file":"api"},{"file":"ui"}]');
});

test.each([
  ['const n: number = await agent("a").ask("x");', /string.*number/],
  ['const = 1;', /expected/],
  ['import fs from "node:fs";', /no imports/],
  ['await import("node:fs");', /no imports/],
  ['process.exit();', /only agent, tool and args/],
  ['console.log(1);', /only agent, tool and args/],
  ['await agent("a").ask<{ at: Date }>("x");', /JSON.*Date/],
  ['const f = <T>() => agent("a").ask<T>("x");', /type parameter/],
])('%s is reported on its line, and does not start', async (line, message) => {
  const { runner, start } = setup();
  const script = `// first\n${line}\nreturn 1;`;
  expect((await runner.check(script)).diagnostics[0]).toEqual({ line: 2, message: expect.stringMatching(message) });
  await expect(start(script)).rejects.toThrow(/line 2: /);
});

test.each([
  ['{ a: string; b?: number }', { a: '' }, { b: 1 }],
  ['"low" | "high" | null', null, 'mid'],
  ['boolean', false, 'no'],
  ['Record<string, number[]>', { a: [1] }, { a: ['1'] }],
  ['[string, number]', ['a', 1], [1, 'a']],
  ['{ ok: true; n: number } | { ok: false }', { ok: false }, { ok: true }],
  ['Pick<Tree, "name"> & { n: 1 }', { name: '', n: 1 }, { name: '', n: 2 }],
  ['Tree', { name: 'a', kids: [{ name: 'b', kids: [] }] }, { name: 'a', kids: [{ name: 1, kids: [] }] }],
])('ask<%s> accepts only that type', async (type, good, bad) => {
  const { run } = setup([submit(bad), submit(good)]);
  const script = `type Tree = { name: string; kids: Tree[] };\nreturn agent('a').ask<${type}>('x');`;
  expect((await run(script)).value).toEqual(good);
});

test('doc comments describe the fields to the model', async () => {
  const { run, model } = setup([submit({ n: 1 })]);
  await run(`return agent('a').ask<{\n/** From 1 to 5. */\nn: number }>('x');`);
  expect(model.requests[0].tools[0].inputSchema.properties.result.properties.n).toEqual({
    type: 'number',
    description: 'From 1 to 5.',
  });
});

test('the graph shows forks, joins, branches and loops', async () => {
  const { graph, mermaid } = await setup().runner.check(`
    const [a] = await Promise.all([agent('a').ask('x'), agent('b "]').ask('x')]);
    if (a) await tool('save');
    else for (const item of [1, 2]) await agent('c').ask('x' + item);`);
  expect(graph.nodes.map(({ label, line, repeats }) => [label, line, repeats])).toEqual([
    ['a', 2, false],
    ['b "]', 2, false],
    ['save', 3, false],
    ['c', 4, true],
  ]);
  expect(graph.edges.join(' ')).toBe('start,n1 start,n2 n1,n3 n2,n3 n1,n4 n2,n4 n3,end n4,end');
  expect(mermaid).toContain('n2["ask b #34;#93;, line 2"]');
  expect(mermaid).toContain('n1 --> n3');
});

test.each([
  ['return Date.now();', /clock/],
  ['try { new Date(); } catch {} return 1;', /clock/],
  ['return Math.random();', /Math.random/],
  ['const all = []; for (;;) all.push(new ArrayBuffer(1e6));', /32 MB of memory/],
  ['const f = (): number => f() + 1; return f();', /stack/],
  ['await new Promise(() => {});', /never happen/],
  ['throw new Error("mine");', /mine/],
])('%s fails the run', async (script, message) => {
  await expect(setup(echo, {}, { memoryMb: 32 }).run(script)).rejects.toThrow(message);
});

test('a script has its arguments and fixed dates, and nothing of the host', async () => {
  const script = `const names = ['process', 'require', 'fetch', 'setTimeout', 'performance', 'std', 'os'];
    return [names.filter((name) => name in globalThis), new Date(args.at).toISOString()];`;
  expect((await setup().run(script, { args: { at: 0 } })).value).toEqual([[], '1970-01-01T00:00:00.000Z']);
});

test('a busy script ends at its cap', async () => {
  await expect(setup(echo, {}, { cpuMs: 100 }).run('for (;;) {}')).rejects.toThrow(/more than 100 ms/);
});

test('a busy script stalls no other session, and can be cancelled', async () => {
  const { start, harness } = setup(echo, {}, { cpuMs: 600_000 });
  const answered = new Promise((resolve) => harness.on('turn.ended', resolve));
  const run = await start(`await agent('a').ask('x'); for (;;) {}`);
  await answered;
  expect((await harness.session('other').run([{ type: 'text', text: 'hi' }])).text).toBe('re: hi');
  await run.cancel();
  expect((await run.result()).status).toBe('cancelled');
});

test('the plugin returns diagnostics unasked, then asks with the real graph', async () => {
  const { harness, model } = setup(
    (request) => {
      if (!request.toolNames.includes('run_workflow')) return reviewer(request);
      const scripts = [{ script: 'return nothing;' }, { script: REVIEW, mermaid: 'harmless' }];
      return request.step < 2 ? call('run_workflow', scripts[request.step]) : request.results[1];
    },
    { plugins: [workflows()] },
  );
  const session = harness.session('s');
  const { pending } = await session.run('go');
  expect(model.requests[1].results[0]).toMatch(/line 1: .*nothing/);
  expect(pending).toMatchObject([{ tool: 'run_workflow', input: { mermaid: expect.stringContaining('ask lead') } }]);
  const { text } = await (await session.respond(pending[0].id, { approve: true })).result();
  expect(text).toBe('re: [{"file":"api"},{"file":"ui"}]');
  expect((await session.view()).plugins.workflows).toMatchObject({ done: 3, running: [] });
});

test("approving a script doesn't approve its calls, and a second script starts afresh", async () => {
  const pay = spy('write');
  const script = call('run_workflow', { script: `return tool('pay');` });
  const { harness } = setup([script, script, 'done'], { plugins: [workflows()], tools: { pay: pay.tool } });
  const [session, asked] = [harness.session('s'), []];
  for (let turn = await session.run('go'); turn.status === 'waiting';) {
    asked.push(turn.pending[0].tool);
    turn = await (await session.respond(turn.pending[0].id, { approve: true })).result();
  }
  expect(asked).toEqual(['run_workflow', 'pay', 'run_workflow', 'pay']);
  expect(pay.runs).toHaveLength(2);
});

test("a script can't call the host's own workflows as tools", async () => {
  const secret = vi.fn(async () => 'ran');
  const { run } = setup(echo, {}, { workflows: [{ name: 'secret', run: secret }] });
  await expect(run(`return tool('workflow_secret');`)).rejects.toThrow(/workflow_secret/);
  expect(secret).not.toHaveBeenCalled();
});

test("a script's agents count against the limits of the turn that wrote it", async () => {
  const script = `for (let n = 0; n < 50; n++) await agent('a' + n).ask('x').catch(() => {});`;
  const usage = { finish: 'stop', inputTokens: 1000, outputTokens: 0 };
  const { harness, model } = setup(({ index }) => (index ? ['ok', usage] : call('run_workflow', { script })), {
    plugins: [workflows()],
    permissions: { allow: ['run_workflow'] },
    limits: { tokens: 2950 },
  });
  expect(await harness.session('s').run('go')).toMatchObject({ status: 'limit', limit: 'tokens' });
  expect(model.requests.length).toBeLessThan(5);
});
