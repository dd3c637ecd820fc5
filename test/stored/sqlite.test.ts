import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { sqliteStore } from 'turnkeep/sqlite';
import { test } from 'vitest';
import { folder } from '../support/kit.js';
import { finish, storedFiles } from './finish.ts';

test.each(storedFiles('sqlite'))('%s opens whole, and its work is finished', async (name) => {
  const copy = join(folder(), name);
  copyFileSync(join(import.meta.dirname, name), copy);
  await finish(sqliteStore(copy));
});
