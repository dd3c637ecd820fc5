import Database from 'better-sqlite3';
import { defineTool } from 'turnkeep';
import { z } from 'zod';

/** The company's own database, with two sample orders. Turnkeep keeps its sessions in another file. */
export function openShop(path: string): Database.Database {
  return new Database(path).exec(`
    create table if not exists orders (id text primary key, item text not null, cents integer not null);
    create table if not exists refunds (orderId text not null references orders, cents integer not null);
    insert or ignore into orders values ('A-1001', 'Kettle', 4900), ('A-1002', 'Toaster', 3500);
  `);
}

export function shopTools(shop: Database.Database) {
  const selectOrder = shop.prepare<[string], { id: string; item: string; cents: number; refundedCents: number }>(`
    select *, (select coalesce(sum(cents), 0) from refunds where orderId = orders.id) as refundedCents
    from orders where id = ?
  `);
  function findOrder(orderId: string) {
    const order = selectOrder.get(orderId);
    if (!order) throw new Error(`There is no order ${orderId}. Ask for the number again.`);
    return order;
  }

  return {
    find_order: defineTool({
      description: 'Looks up an order: its item, its price and what has been refunded, in cents.',
      effect: 'read',
      inputSchema: z.object({ orderId: z.string() }),
      execute: ({ orderId }) => findOrder(orderId),
    }),
    // A `write` asks for approval by default, and never runs again after a crash.
    refund: defineTool({
      description: 'Pays back all or part of an order.',
      effect: 'write',
      inputSchema: z.object({ orderId: z.string(), cents: z.number().int().positive() }),
      targets: ({ orderId }) => [orderId],
      execute({ orderId, cents }) {
        const order = findOrder(orderId);
        const left = order.cents - order.refundedCents;
        if (cents > left) throw new Error(`Only ${left} cents of ${orderId} are left to refund.`);
        shop.prepare('insert into refunds values (?, ?)').run(orderId, cents);
        return `Refunded ${cents} cents of ${orderId}.`;
      },
    }),
  };
}
