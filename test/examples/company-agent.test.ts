import { expect, test } from 'vitest';
import { runExample } from './run-example.ts';

test("the company agent uses its plugin's skill and its MCP server, within the file's rules", async () => {
  expect((await runExample('company-agent/main.ts')).match(/^\(.*\)$/gm)).toEqual([
    '(load_skill: ok)',
    '(mcp__assets__find_asset: ok)',
    '(mcp__assets__wipe_asset: denied)',
    '(mcp__assets__open_ticket: ok)',
  ]);
});
