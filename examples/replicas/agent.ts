import { createHarness, defineTool } from 'turnkeep';
import { postgresStore } from 'turnkeep/postgres';
import type { FakeScript } from 'turnkeep/testing';
import { z } from 'zod';
import { chooseModel } from '../shared/choose-model.ts';

const input = { orderId: 'A-1001' };
const script: FakeScript = ({ step }) =>
  [{ call: 'charge', input }, { call: 'ship', input }, 'Order A-1001 is paid and shipped.'][step];

/** The same agent in every process. A replica has a name, and the front end has none. */
export async function openAgent(replica?: string) {
  const url = process.env.DATABASE_URL;
  if (!url) throw new Error('Set DATABASE_URL to a PostgreSQL database, such as postgres://localhost/postgres.');
  const action = (description: string, verb: string) =>
    defineTool({
      description,
      inputSchema: z.object({ orderId: z.string() }),
      execute({ orderId }) {
        console.log(`   replica ${replica}: ${verb} ${orderId}`);
        return 'Done.';
      },
    });
  const { model, label } = await chooseModel(script);
  const harness = createHarness({
    model,
    instructions: 'To fulfil an order, charge it. Once that has worked, ship it.',
    tools: { charge: action('Charges for an order.', 'charges'), ship: action('Ships an order.', 'ships') },
    permissions: { allow: ['ship'] },
    store: postgresStore(url, { schema: 'turnkeep_example' }),
    runTurns: replica !== undefined,
  });
  return { harness, label };
}
