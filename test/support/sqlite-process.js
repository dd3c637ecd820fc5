// Runs one turn on a SQLite file, and prints how it ended. Arguments: the folder, a scenario, and a session id.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import process from 'node:process';
import { createHarness, defineTool } from 'turnkeep';
import { sqliteStore } from 'turnkeep/sqlite';
import { fakeModel } from 'turnkeep/testing';

const [root, scenario, id = 's'] = process.argv.slice(2);
const dieIf = (when) => void (scenario === when && process.kill(process.pid, 'SIGKILL'));
const pay = defineTool({
  description: 'Pays.',
  inputSchema: { type: 'object' },
  execute() {
    appendFileSync(join(root, 'payments'), 'paid\n');
    dieIf('die-in-tool');
    return scenario === 'hang' ? new Promise(() => {}) : 'paid';
  },
});
const harness = createHarness({
  model: fakeModel(({ results }) => (dieIf('die-in-model'), results[0] ?? { call: 'pay' })),
  tools: { pay },
  hooks: { afterTurn: ({ outcome }) => outcome.turnId === 'earlier' && dieIf('die-after-turn') },
  permissions: { mode: 'trust' },
  store: sqliteStore(join(root, 'agent.db')),
});
if (scenario === 'die-after-turn') await harness.session(id).submit('earlier', { id: 'earlier' });
const result = await harness
  .session(id)
  .run('go', { id: 'm' })
  .catch(({ code }) => ({ status: code }));
process.stdout.write(JSON.stringify(result));
await harness.close();
