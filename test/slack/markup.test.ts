import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { toMrkdwn } from '../../adapters/slack/markup.ts';

test.each([
  ['# **Title**\n**bold**, *slanted*, ~~gone~~, ~5 to ~6', '*Title*\n\n*bold*, _slanted_, ~gone~, ~5 to ~6'],
  ['- a\n  - b\n\n3. c\n4. [x] d', '• a\n    • b\n\n3. c\n☑ d'],
  ['> quoted `a<b`', '> quoted `a&lt;b`'],
  ['[a > b](https://a.example/?x=1&y=|)', '<https://a.example/?x=1&amp;y=%7C|a &gt; b>'],
  ['[all](!channel) [me](@U1) <b>x</b> &lt;', '[all](!channel) [me](@U1) &lt;b&gt;x&lt;/b&gt; &amp;lt;'],
  ['1. run\n   ```sh\n   a **b** c\n   ```', '1. run\n```\na **b** c\n```'],
  ['| a | b |\n|---|---|\n| 1 | 2 |', '```\n| a | b |\n|---|---|\n| 1 | 2 |\n```'],
  ['```js\nstill streaming', '```\nstill streaming\n```'],
])('Markdown %j becomes mrkdwn', (markdown, expected) => {
  expect(toMrkdwn(markdown, 'none')).toEqual([expected]);
});

test('no Markdown gives a live mention, a cut entity or a page over the limit', () => {
  const bits = [
    '<!here>',
    '<@U1>',
    '<',
    '>',
    '&',
    '```',
    '`',
    '\n',
    '\n\n',
    '> ',
    '- ',
    '[',
    '](',
    ')',
    '\\',
    '*',
    '|',
  ];
  const piece = fc.constantFrom(...bits, 'https://a.example', '😀'.repeat(300), '&'.repeat(400), '>'.repeat(200));
  const holds = (pieces) => {
    for (const page of toMrkdwn(pieces.join(''), 'none')) {
      expect(Buffer.byteLength(page)).toBeLessThanOrEqual(3000);
      expect(page).not.toMatch(/<(?!https?:|mailto:)|&(?!amp;|lt;|gt;)/);
      expect(page.isWellFormed()).toBe(true);
    }
  };
  fc.assert(fc.property(fc.array(piece, { maxLength: 40, size: 'max' }), holds), { seed: 7, numRuns: 150 });
});
