import { mcp } from 'turnkeep/mcp';
import { expect, test } from 'vitest';
import { call, play } from '../support/kit.js';
import { odd } from './kit.js';

function withTools(count, options = {}) {
  const tools = Array.from({ length: count - 1 }, (_, index) => ({
    name: `get_record_${index}`,
    description: `Gets a record of kind ${index} from the archive, by its id.`,
    inputSchema: { type: 'object', properties: { id: { type: 'string' } } },
  }));
  tools.push({ name: 'refundInvoice', description: 'Pays a customer back.' });
  const plugins = [mcp({ servers: { s: odd({ TOOLS: JSON.stringify(tools) }) } })];
  return { plugins, permissions: { mode: 'trust' }, ...options };
}

const search = (query) => call('search_tools', { query });
const size = ({ tools }) => JSON.stringify(tools).length;

test('500 tools cost less than 20, before and after a search', async () => {
  const [few] = (await play(withTools(20))).model.requests;
  const { model } = await play(withTools(500), search('record archive'));
  expect(few.toolNames).not.toContain('search_tools');
  expect(model.requests.map(({ toolNames }) => toolNames.length)).toEqual([1, 6]);
  for (const request of model.requests) expect(size(request)).toBeLessThan(size(few));
});

test('a tool that is found can be called, and stays loaded in its session only', async () => {
  const { results, model, session, harness } = await play(
    withTools(500),
    search('zebra'),
    search('refund invoices'),
    call('mcp__s__refundInvoice'),
  );
  expect(results).toEqual([
    expect.stringContaining('No tool'),
    expect.stringContaining('refundInvoice'),
    'ran refundInvoice',
  ]);
  await session.run('again');
  expect(model.requests.at(-1).toolNames).toContain('mcp__s__refundInvoice');
  await harness.session('other').run('go');
  expect(model.requests.at(-1).toolNames).toEqual(['search_tools']);
});

test('an exact name comes first, and rules hold for what is found', async () => {
  const options = withTools(500, { permissions: { mode: 'trust', deny: ['mcp__s__get_*'] } });
  const { results, statuses } = await play(options, search('mcp__s__get_record_77'), call('mcp__s__get_record_77'));
  expect(results[0].split('\n')[1]).toContain('get_record_77:');
  expect(statuses).toEqual(['ok', 'denied']);
});
