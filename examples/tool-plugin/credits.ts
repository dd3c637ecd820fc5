import { definePlugin, defineTool } from 'turnkeep';
import { z } from 'zod';

const MAX_CENTS = 5000;

/** A plugin that lets an agent give customers goodwill credit, up to a cap. */
export const credits = (balances: Map<string, number>) =>
  definePlugin({
    name: 'credits',
    prompt: 'Give credit only when the shop is at fault.',
    tools: {
      get_balance: defineTool({
        description: "A customer's credit, in cents.",
        effect: 'read',
        inputSchema: z.object({ customer: z.string() }),
        execute: ({ customer }) => ({ cents: balances.get(customer) ?? 0 }),
      }),
      give_credit: defineTool({
        description: "Adds to a customer's credit.",
        inputSchema: z.object({ customer: z.string(), cents: z.number().int().positive() }),
        targets: ({ customer }) => [customer],
        execute({ customer, cents }) {
          balances.set(customer, (balances.get(customer) ?? 0) + cents);
          return { cents: balances.get(customer) };
        },
      }),
    },
    hooks: {
      beforeTool: ({ tool, input }) =>
        tool === 'give_credit' && Number(input.cents) > MAX_CENTS
          ? { deny: `One credit is ${MAX_CENTS} cents at most. Offer a refund instead.` }
          : undefined,
    },
  });
