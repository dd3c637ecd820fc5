import { planning } from 'turnkeep/planning';
import { fakeModel, providerError } from 'turnkeep/testing';
import { startWorkbench } from 'turnkeep/workbench';
import { memoryWorkspace, workspace } from 'turnkeep/workspace';
import { expect, test } from 'vitest';
import { call, spy } from '../support/kit.ts';
import { eventually, textOf, visit } from './kit.ts';

/** Holds a model's stream just before a word, until `gate` resolves. */
const pausing = (model, word, gate) => ({
  ...model,
  async doStream(options) {
    const transform = async (part, next) => (part.delta?.startsWith(word) && (await gate), next.enqueue(part));
    return { stream: (await model.doStream(options)).stream.pipeThrough(new TransformStream({ transform })) };
  },
});

test('a user sends a message, approves, reloads mid-stream and opens the replay', async () => {
  const gate = Promise.withResolvers();
  const refund = spy('write', () => 'Sent 49 euros.');
  const script = [
    call('refund', { order: 'A-17' }),
    ['It is refunded, and arrives tomorrow.', { finish: 'stop', inputTokens: 321 }],
  ];
  const model = pausing(fakeModel(script), 'arrives', gate.promise);
  const { page, show, send, press, follow } = await visit([], {
    model,
    tools: { refund: refund.tool },
    instructions: 'Be kind.',
  });
  await show();
  await textOf(page.getByRole('navigation', { name: 'Sessions' })).toBe('No sessions yet.');
  expect(page.url()).not.toContain('token');

  await send('Refund my order');
  await textOf(page.getByRole('group', { name: 'Approval of refund' })).toContain('A-17');
  await eventually(() => page.title()).toBe('● Refund my order · Turnkeep');
  expect(refund.runs).toEqual([]);
  await press('Approve');
  await textOf(page.locator('.reply')).toBe('It is refunded, and');

  await page.getByLabel('Message').fill('Not sent yet');
  await page.reload();
  await textOf(page.locator('.reply')).toBe('It is refunded, and');
  expect(await page.getByLabel('Message').inputValue()).toBe('Not sent yet');
  gate.resolve();
  await textOf(page.locator('.reply')).toBe('It is refunded, and arrives tomorrow.');
  expect(refund.runs).toEqual([{ order: 'A-17' }]);

  await follow('Inspect this turn');
  const step = page.getByRole('article', { name: 'Step' });
  await textOf(step).toMatch(
    /Step 2 of 2[^]*\d (ms|s)\s+Input tokens\s+321[^]*Be kind[^]*Sent 49 euros[^]*arrives tomorrow/,
  );
  await page.keyboard.press('k');
  await textOf(step).toMatch(/Step 1 of 2[^]*Refund my order[^]*approved\s+by Workbench[^]*allow[^]*Sent 49 euros/);
  expect(await page.getByRole('region', { name: 'Request' }).innerText()).not.toContain('49 euros');
});

test('an edit is shown as a diff, and a denial gives the model its reason', async () => {
  const model = fakeModel([call('edit_file', { path: 'a.txt', oldText: 'keep\nold', newText: 'keep\nnew' }), 'Fine.']);
  const plugins = [workspace({ root: memoryWorkspace({ 'a.txt': 'keep\nold' }), shell: false })];
  const { page, show, send, press } = await visit([], { model, plugins });
  await show();
  await send('Edit it');
  await textOf(page.locator('.diff .removed')).toBe('old');
  await textOf(page.locator('.diff .added')).toBe('new');
  await page.getByLabel('Reason').fill('Not today');
  await press('Deny');
  await textOf(page.getByRole('log')).toMatch(/denied[^]*Fine\./);
  expect(model.requests[1].results[0]).toContain('Not today');
});

test('to-dos show, and questions take an option, words or a form', async () => {
  const schema = { properties: { seats: { type: 'integer' }, window: { type: 'boolean' } } };
  const book = spy('read', async (_, { wait }) => (await wait('form', { reason: 'Seats?', input: { schema } })).value);
  const model = fakeModel([
    call('todo_write', { todos: [{ content: 'Pick a city', status: 'in_progress' }] }),
    call('ask_user', { question: 'Where?', options: ['Oslo', 'Rome'] }),
    call('ask_user', { question: 'When?' }),
    call('book'),
    'Booked.',
  ]);
  const { page, show, send, press } = await visit([], { model, plugins: [planning()], tools: { book: book.tool } });
  await show();
  await send('Plan a trip');
  await textOf(page.getByRole('complementary', { name: 'Progress' })).toMatch(/0 of 1\s+Pick a city/);
  await press('Rome');
  await page.getByRole('heading', { name: 'When?' }).waitFor();
  await page.getByLabel('Your answer').fill('In May');
  await page.keyboard.press('Enter');
  await page.getByRole('spinbutton', { name: 'seats' }).fill('2');
  await page.getByRole('combobox', { name: 'window' }).selectOption('no');
  await press('Answer');
  await textOf(page.getByRole('log')).toContain('Booked.');
  const [, where, when, form] = model.requests.at(-1).results;
  expect([where, when]).toEqual(['The user answered: Rome', 'The user answered: In May']);
  expect(JSON.parse(form)).toEqual({ seats: 2, window: false });
});

test('a double click answers one question, and typing then goes to the message box', async () => {
  const ask = (question) => call('ask_user', { question, options: ['Yes', 'No'] });
  const model = fakeModel([[ask('First?'), ask('Second?')], 'Done.']);
  const { page, show, send } = await visit([], { model, plugins: [planning()] });
  await show();
  await send('Go');
  const questions = page.getByRole('group', { name: 'Question' });
  const yes = page.getByRole('button', { name: 'Yes' }).first();
  await textOf(questions.first()).toContain('First?');
  await yes.click();
  await eventually(() => questions.allInnerTexts()).toEqual([expect.stringContaining('Second?')]);
  await page.keyboard.type('and now');
  expect(await page.getByLabel('Message').inputValue()).toBe('and now');
  await yes.evaluate((button) =>
    button.dispatchEvent(new MouseEvent('click', { bubbles: true, cancelable: true, detail: 2 })),
  );
  await page.getByRole('button', { name: 'No', exact: true }).click();
  await textOf(page.locator('.reply')).toBe('Done.');
  expect(model.requests[1].results).toEqual([expect.stringContaining('Yes'), expect.stringContaining('No')]);
});

test('queued input can be removed, a turn stopped, and a failure read', async () => {
  const { page, show, send, press } = await visit([['Working', { delayMs: 60_000 }], providerError(401, 'Bad key')]);
  await show();
  await send('First');
  await textOf(page.locator('.reply')).toBe('Working');
  await send('Second');
  await press('Remove');
  await page.locator('.queued').waitFor({ state: 'detached' });
  await press('Stop');
  await textOf(page.locator('.top')).toContain('idle');
  await textOf(page.getByRole('log')).toMatch(/Working\s+cancelled/);
  await send('Third');
  await textOf(page.getByRole('alert')).toContain('Bad key');
  expect(await page.locator('.bubble').allInnerTexts()).toEqual(['First', 'Third']);
});

test('a long session opens at its end, and its earlier messages and turns load', async () => {
  const { harness, page, show, press } = await visit(({ step }) => `Reply ${step}`);
  for (let turn = 0; turn < 40; turn++) await harness.session('s').run(`Input ${turn}`);
  await show({ session: 's' });
  await eventually(async () => (await page.getByText('Reply 39').boundingBox()).y).toBeLessThan(720);
  await page.getByRole('button', { name: 'Show earlier messages' }).scrollIntoViewIfNeeded();
  const reading = await page.locator('.bubble').first().elementHandle();
  const { y } = await reading.boundingBox();
  await press('Show earlier messages');
  await eventually(() => page.locator('.bubble').allInnerTexts()).toEqual(
    Array.from({ length: 40 }, (_, turn) => `Input ${turn}`),
  );
  expect(Math.abs((await reading.boundingBox()).y - y)).toBeLessThan(100);
  await page.getByRole('link', { name: 'Inspect this turn' }).first().click();
  await textOf(page.getByRole('article', { name: 'Step' })).toMatch(/Input 0[^]*Reply 0/);
});

test('a tab that is out of view lets go of its watch, and catches up when it returns', async () => {
  const { harness, page, show } = await visit(['While you were away.']);
  const setHidden = (value) =>
    page.evaluate((value) => {
      Object.defineProperty(document, 'hidden', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'));
    }, value);
  await show({ session: 's' });
  await textOf(page.locator('.top')).toContain('idle');
  await Promise.all([
    page.waitForEvent('requestfailed', (request) => request.url().endsWith('/agent')),
    setHidden(true),
  ]);
  await harness.session('s').run('Go');
  await setHidden(false);
  await textOf(page.locator('.reply')).toBe('While you were away.');
});

test('the page says when it has no token or no server, keeps an unsent message, and takes a new link', async () => {
  const { harness, workbench, origin, page, show, send } = await visit(['Back again.']);
  await page.goto(origin);
  await textOf(page.getByRole('heading')).toBe('This page needs its link');
  await show({ session: 's' });
  await textOf(page.locator('.top')).toContain('idle');
  await workbench.close();
  await textOf(page.locator('.top')).toContain('offline');
  await send('Anyone there?');
  await page.locator('.composer').getByRole('alert').waitFor();
  expect(await page.getByLabel('Message').inputValue()).toBe('Anyone there?');

  const { url } = await startWorkbench(harness, { port: Number(new URL(origin).port) });
  await page.goto(`${url}&session=s`);
  await textOf(page.locator('.top')).toContain('idle');
  await page.getByLabel('Message').press('Enter');
  await textOf(page.locator('.reply')).toBe('Back again.');
});
