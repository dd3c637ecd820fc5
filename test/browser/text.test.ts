import { expect, test } from 'vitest';
import { call, spy } from '../support/kit.ts';
import { eventually, textOf, visit } from './kit.ts';

const MARKUP = '<img src=x data-injected onerror=alert(1)><script data-injected>alert(2)</script>';

async function shown(reply) {
  const { harness, page, show } = await visit([{ type: 'text-delta', id: 'whole', delta: reply }]);
  await harness.session('s').run('Go');
  await show({ session: 's' });
  await page.locator('.prose').waitFor();
  return page.locator('.prose');
}

test('markup from a user, a model and a tool stays text in every view', async () => {
  const script = [call('echo', { [MARKUP]: MARKUP }), `${MARKUP}\n\nInline ${MARKUP}`];
  const { page, show, send, press, follow } = await visit(script, { tools: { echo: spy('write', () => MARKUP).tool } });
  async function expectText(locator) {
    await textOf(locator).toContain(MARKUP);
    expect(await page.locator('[data-injected]').count()).toBe(0);
  }
  await show();
  await send(MARKUP);
  await expectText(page.locator('.request'));
  await press('Approve');
  await eventually(() => page.locator('.prose p').allInnerTexts()).toEqual([MARKUP, `Inline ${MARKUP}`]);
  await page.locator('.call summary').click();
  for (const place of ['.bubble', '.call .fold-body > .code', 'h1', '.sidebar nav'])
    await expectText(page.locator(place));
  await follow('Inspect this turn');
  await expectText(page.getByRole('region', { name: 'Request' }));
});

test('only web and mail links are links, and no image loads', async () => {
  const prose = await shown(
    `[web](https://example.test/a) [mail](mailto:a@example.test) ![chart](https://example.test/leak.png)
[a](javascript:alert(1)) [b](JaVaScRiPt&#58;alert(1)) [c](data:text/html,x) [d](/api/sessions) [e](#token=x) [f](//example.test)`,
  );
  const links = await prose.locator('a').evaluateAll((all) => all.map(({ href, rel }) => `${href} ${rel}`));
  expect(links).toEqual(
    ['https://example.test/a', 'mailto:a@example.test', 'https://example.test/leak.png'].map(
      (href) => `${href} noopener noreferrer`,
    ),
  );
  expect(await prose.locator('img').count()).toBe(0);
  expect(await prose.innerText()).toContain('[a](javascript:alert(1))');
});

test('Markdown keeps its structure and its characters', async () => {
  const prose = await shown(
    '# Title\n\n**a** < b &amp; c &#38;lt; `<i>&amp;`\n\n3. three\n\n- [x] done\n\n| H |\n| - |\n| cell |\n\n```\n<b>\n```',
  );
  const expected = {
    h3: 'Title',
    strong: 'a',
    '> p': 'a < b & c &lt; <i>&amp;',
    'ol[start="3"]': 'three',
    ul: '☑ done',
    td: 'cell',
    pre: '<b>',
  };
  for (const [selector, text] of Object.entries(expected)) expect(await prose.locator(selector).innerText()).toBe(text);
});

test.each([
  ['unmatched marks', '*a '.repeat(20_000)],
  ['deep quotes', `${'>'.repeat(20_000)} a`],
])('a reply of %s is shown as it is', async (_, reply) => {
  expect((await (await shown(reply)).textContent()).trim()).toBe(reply.trim());
});

test('an approval spells out invisible characters, and cuts nothing', async () => {
  const long = `${'word '.repeat(3000)}middle ${'word '.repeat(3000)}`;
  const { page, show, send } = await visit([call('run', { command: 'ls \u202egpj.sh\r', long })], {
    tools: { run: spy('write').tool },
  });
  await show();
  await send('Go');
  await textOf(page.locator('.request')).toContain('ls \\u{202e}gpj.sh\\u{d}');
  expect(await page.locator('.request').textContent()).toContain(long);
});
