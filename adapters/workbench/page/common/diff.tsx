import { diffLines } from 'diff';
import { useMemo } from 'preact/hooks';
import { visible } from './format.js';

const MAX_DIFF_MS = 200;
const KINDS = { '+': 'added', '-': 'removed', ' ': 'same' };

type Line = { sign: keyof typeof KINDS; text: string };

function linesOf(before: string, after: string): Line[] {
  const changes = diffLines(before, after, { timeout: MAX_DIFF_MS }) ?? [
    { value: before, removed: true, added: false },
    { value: after, removed: false, added: true },
  ];
  return changes.flatMap(({ value, added, removed }) =>
    value
      .replace(/\r?\n$/, '')
      .split(/\r?\n/)
      .map((text): Line => ({ sign: added ? '+' : removed ? '-' : ' ', text })),
  );
}

export function Diff({ before, after }: { before: string; after: string }) {
  return useMemo(
    () => (
      <pre class="code diff">
        {linesOf(before, after).map(({ sign, text }) => (
          <div class={KINDS[sign]} data-sign={sign}>
            {visible(text)}
          </div>
        ))}
      </pre>
    ),
    [before, after],
  );
}
