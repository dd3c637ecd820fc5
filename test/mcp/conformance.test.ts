import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

const script = join(import.meta.dirname, '../../scripts/mcp-conformance.js');

// The script runs the rest, among them sse-retry, whose timing a loaded machine can't keep.
test.each(['tools_call', 'elicitation-sep1034-client-defaults', 'auth/metadata-default'])(
  'the official suite passes %s',
  async (scenario) => {
    expect((await promisify(execFile)(process.execPath, [script, scenario])).stdout).toBe(`pass ${scenario}\n`);
  },
);
