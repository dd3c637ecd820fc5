import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** Runs an example with no terminal, and with none of the keys in the environment of the tests. */
export async function runExample(path, env = {}) {
  const file = join(import.meta.dirname, '../../examples', path);
  return (await promisify(execFile)(process.execPath, [file], { env })).stdout;
}
