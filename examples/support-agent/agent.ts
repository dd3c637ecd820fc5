import { join } from 'node:path';
import { createHarness, outputText, type Hooks } from 'turnkeep';
import { sqliteStore } from 'turnkeep/sqlite';
import { chooseModel } from '../shared/choose-model.ts';
import { script } from './script.ts';
import { openShop, shopTools } from './shop.ts';

/** The agent, as every process builds it. All that they share is the two databases in `folder`. */
export async function openAgent(folder: string, hooks?: Hooks) {
  const { model, label } = await chooseModel(script);
  const shop = openShop(join(folder, 'shop.db'));
  const harness = createHarness({
    model,
    instructions:
      'You help the support team of a shop. Look an order up before you refund it. ' +
      'If the outcome of a refund is unknown, look the order up again. Answer briefly.',
    tools: shopTools(shop),
    store: sqliteStore(join(folder, 'sessions.db')),
    hooks,
  });
  harness.on('tool.started', ({ tool, input }) => console.log(`   -> ${tool} ${JSON.stringify(input)}`));
  harness.on('tool.ended', ({ tool, status, output }) => console.log(`   <- ${tool} ${status}: ${outputText(output)}`));
  return { harness, session: harness.session('ticket-1'), shop, label };
}
