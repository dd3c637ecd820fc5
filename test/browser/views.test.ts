import { createWorkflowRunner } from 'turnkeep';
import { subagents } from 'turnkeep/agents';
import { workflows } from 'turnkeep/workflow';
import { expect, test } from 'vitest';
import { call, spy } from '../support/kit.ts';
import { FAN_IN } from '../workbench/kit.ts';
import { eventually, textOf, visit } from './kit.ts';

const attributes = (locator, name) =>
  eventually(() => locator.evaluateAll((all, key) => all.map((element) => element.getAttribute(key)), name));

test("a workflow's graph shows before its approval, and follows its run", async () => {
  const gate = Promise.withResolvers();
  async function script({ inputs: [input], step }) {
    if (input === 'right') await gate.promise;
    return input === 'Go' && !step ? call('run_workflow', { script: FAN_IN }) : `From ${input}`;
  }
  const { page, show, send, press, follow } = await visit(script, { plugins: [workflows()] });
  await show();
  await send('Go');
  await follow('See its graph');
  const nodes = attributes(page.getByRole('list', { name: 'Workflow graph' }).getByRole('listitem'), 'aria-label');
  await nodes.toEqual(['left: not started', 'right: not started', 'lead: not started']);
  expect(await page.locator('.edge').count()).toBe(5);
  await press('Approve');
  await nodes.toEqual(['left: done', 'right: running', 'lead: not started']);
  gate.resolve();
  await nodes.toEqual(['left: done', 'right: done', 'lead: done']);
  await textOf(page.locator('.run')).toContain('From lead');
});

test("a host's run that is cancelled leaves no node running", async () => {
  const { harness, page, show } = await visit(({ inputs }) => (inputs[0] === 'right' ? { delayMs: 60_000 } : 'ok'));
  const run = await createWorkflowRunner(harness).start(FAN_IN);
  await show({ session: run.session.id, tab: 'workflows' });
  const nodes = attributes(page.getByRole('listitem'), 'aria-label');
  await nodes.toEqual(['left: done', 'right: running', 'lead: not started']);
  await run.cancel();
  await nodes.toEqual(['left: done', 'right: stopped', 'lead: not started']);
});

test("a sub-agent's approval is answered at its parent, and its own session is for reading", async () => {
  const script = [call('run_agent', { role: 'general', task: 'Pay it' }), call('pay'), 'Paid.', 'All done.'];
  const { page, show, send, press, follow } = await visit(script, {
    plugins: [subagents()],
    tools: { pay: spy('write').tool },
  });
  await show();
  await send('Go');
  await follow('Pay it');
  await textOf(page.getByRole('main')).toContain('takes its input from its parent');
  expect(await page.getByRole('main').getByRole('button').count()).toBe(0);
  await follow('Parent');
  await press('Allow for this session');
  await textOf(page.getByRole('log')).toContain('All done.');
});

test("a background sub-agent's approval shows in the list, and its report is labelled", async () => {
  const start = call('run_agent', { role: 'general', task: 'Pay it', background: true });
  const script = ({ inputs, step }) => (inputs[0] === 'Go' ? [start] : [call('pay')])[step] ?? 'Fine.';
  const { page, show, send, press } = await visit(script, {
    plugins: [subagents()],
    tools: { pay: spy('write').tool },
  });
  await show();
  await send('Go');
  await textOf(page.locator('.top .badge')).toBe('waiting');
  await eventually(() => page.title()).toBe('● Go · Turnkeep');
  await press('Approve');
  await textOf(page.locator('.bubble').last()).toContain('From a sub-agent');
  await eventually(() => page.title()).toBe('Go · Turnkeep');
});

test("a host's run that fails is an error in the chat too", async () => {
  const { harness, page, show } = await visit([]);
  const run = await createWorkflowRunner(harness).start("throw new Error('no disk');");
  await show({ session: run.session.id, tab: 'chat' });
  await textOf(page.locator('.call')).toMatch(/error[^]*no disk/);
});

test('the charts show steps, tool success, compactions, cache hits and cost', async () => {
  const usage = (cachedTokens) => ({ finish: 'stop', inputTokens: 1000, outputTokens: 100, cachedTokens });
  const look = spy('read', ({ fail }) => (fail ? Promise.reject(new Error('No.')) : 'Seen.'));
  const { harness, page, show, follow } = await visit(
    [
      [call('look'), call('look', { fail: true }), usage(0)],
      ['One.', usage(500)],
      ['Two.', usage(1000)],
    ],
    { tools: { look: look.tool }, modelInfo: () => ({ prices: { input: 10, output: 100, cacheRead: 10 } }) },
  );
  await show({ tab: 'metrics' });
  await textOf(page.getByRole('main')).toContain('No turns to measure yet');
  await harness.session('s').run('First');
  await harness.session('s').run('Second');

  const chart = (name) => page.getByRole('figure', { name });
  const bars = (name) => attributes(chart(name).locator('.bars i'), 'data-value');
  await bars('Steps per turn').toEqual(['2', '1']);
  await bars('Cache hits').toEqual(['25%', '100%']);
  await bars('Cost').toEqual(['$0.0400', '$0.0200']);
  await textOf(chart('Tool success')).toMatch(/look\s+50%\s+2 calls/);
  await textOf(chart('Compactions')).toContain('None of these turns');
  await follow('First');
  await textOf(chart('Cost')).toContain('$0.0600 in all');
});

test('a summary shows in the chart, the chat and the replay', async () => {
  const script = ({ instructions }) => (instructions.includes('working notes') ? 'NOTES' : 'word '.repeat(1500));
  const { harness, page, show } = await visit(script, { contextStrategy: { window: 8000 } });
  for (let turn = 0; turn < 5; turn++) await harness.session('s').run(`Input ${turn}`);
  await show({ session: 's', tab: 'metrics' });
  await textOf(page.getByRole('figure', { name: 'Compactions' })).toContain('1 by summary');
  expect(await page.getByRole('figure', { name: 'Compactions' }).locator('[data-value="1"]').count()).toBe(1);
  await page.keyboard.press('1');
  await textOf(page.getByRole('log')).toContain('was summarised');
  await page.keyboard.press('2');
  await page.getByText('The whole request').click();
  await textOf(page.getByRole('region', { name: 'Request' })).toContain('NOTES');
});

test('keys filter the sessions, open one and start another, but not while the user types', async () => {
  const { harness, page, show } = await visit(() => 'ok');
  for (const name of ['Apples', 'Bananas 2']) await harness.session(name).run(name);
  await show({ tab: 'metrics' });
  const sessions = page.getByRole('navigation', { name: 'Sessions' }).getByRole('link');
  await eventually(() => sessions.count()).toBe(2);
  await page.keyboard.press('/');
  await page.keyboard.type('nas 2');
  await eventually(() => sessions.count()).toBe(1);
  for (const key of ['Tab', 'Enter']) await page.keyboard.press(key);
  await textOf(page.getByRole('heading', { level: 1 })).toBe('Bananas 2');
  await page.keyboard.press('n');
  await textOf(page.getByRole('heading', { level: 1 })).toBe('New session');
  await page.keyboard.type('n 1');
  expect(await page.getByLabel('Message').inputValue()).toBe('n 1');
});
