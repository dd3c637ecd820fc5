// Two reviewers read a change in parallel, and a lead ranks what they found.
import { createHarness, createWorkflowRunner } from 'turnkeep';
import { defineWorkflow } from 'turnkeep/workflow';
import { z } from 'zod';
import { chooseModel } from '../shared/choose-model.ts';
import { script } from './script.ts';

const findings = z.array(z.object({ line: z.number(), problem: z.string() }));

const review = defineWorkflow({
  name: 'review',
  args: z.object({ code: z.string() }),
  async run({ args, agent }) {
    const found = await Promise.all(
      ['security', 'performance'].map((topic) =>
        agent(topic, { instructions: `You review code for ${topic} only.` }).ask(args.code, findings),
      ),
    );
    return agent('lead').ask(`Rank these findings, the worst first:\n${JSON.stringify(found.flat())}`, findings);
  },
});

const code = `async function ordersOf(db, name) {
  const users = await db.query("select * from users where name = '" + name + "'");
  for (const user of users) user.orders = await db.query('select * from orders where user_id = ?', [user.id]);
  return users;
}`;

const { model, label } = await chooseModel(script);
console.log(`Model: ${label}`);

const harness = createHarness({ model });
harness.on('tool.progress', ({ data }) => console.log(JSON.stringify(data)));

const run = await createWorkflowRunner(harness).start(review, { id: 'change-1', args: { code } });
const { status, value = [] } = await run.result();
console.log(`Review ${status}.`);
for (const [index, { line, problem }] of value.entries()) console.log(`${index + 1}. Line ${line}: ${problem}`);
await harness.close();
