import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';

test('finished and cancelled turns leave no requests or signals in memory', () => {
  const soak = join(import.meta.dirname, '../support/soak-process.js');
  const { seen, kept } = JSON.parse(execFileSync(process.execPath, ['--expose-gc', soak], { encoding: 'utf8' }));
  expect(seen).toBe(800);
  expect(kept).toBeLessThan(20);
});
