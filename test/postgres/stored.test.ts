import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { postgresStore } from 'turnkeep/postgres';
import { onTestFinished, test } from 'vitest';
import { finish, storedFiles } from '../stored/finish.ts';
import { startPostgres } from './server.ts';

test.each(storedFiles('sql'))('%s opens whole, and its work is finished', async (name) => {
  const server = await startPostgres();
  onTestFinished(server.remove);
  const dump = join(import.meta.dirname, '../stored', name);
  execFileSync('psql', ['--no-psqlrc', '--set=ON_ERROR_STOP=1', `--file=${dump}`, server.url]);
  await finish(postgresStore(server.url));
});
