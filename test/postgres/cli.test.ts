import { expect, onTestFinished, test } from 'vitest';
import { project } from '../cli/command.js';
import { startPostgres } from './server.ts';

test('the command runs and resumes on a Postgres URL, and its readers create no store', async () => {
  const server = await startPostgres();
  onTestFinished(server.remove);
  const { run } = await project(['First.', 'Second.']);
  const turnkeep = (...args: string[]) => run([...args, '--store', server.url, '--schema', 'agents']);

  expect(await turnkeep('sessions')).toMatchObject({ code: 2, stderr: expect.stringContaining('no Turnkeep store') });
  expect(await server.query("select 1 from pg_namespace where nspname = 'agents'")).toEqual([]);
  await turnkeep('-p', 'Begin');
  expect(await turnkeep('-c', '-p', 'Go on')).toMatchObject({ code: 0, stdout: 'Second.\n' });
  expect((await turnkeep('sessions')).stdout).toMatch(/idle .*Begin/);
  expect((await turnkeep('replay')).stdout).toMatch(/First\.[^]*Second\./);
  expect(JSON.parse((await turnkeep('stats', '--json')).stdout)).toMatchObject({ sessions: 1, turns: 2 });
}, 60_000);
