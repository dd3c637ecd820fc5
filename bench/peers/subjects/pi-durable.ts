import { BACKGROUND_CONTEXT as context } from '@earendil-works/chord/context';
import type { WatchCall } from '@earendil-works/chord/watch';
import { AssistantEntry, createRegistry, defineExtension, defineTool, Harness } from '@earendil-works/pi-durable';
import type { ConversationView, HarnessOptions, LiveState } from '@earendil-works/pi-durable';
import { openNodeSqliteStorage } from '@earendil-works/pi-durable/storage/sqlite/node';
import { piModels, textOf } from '../pi-models.ts';
import { INSTRUCTIONS, type BenchTool, type Runner, type Setup, type Turn } from '../subject.ts';

// Listeners see committed state, at most every 100 ms while a reply streams, not single deltas.
export const coalesces = true;

/** Turns successive conversation views into the text that each one adds. */
function follow(first: ConversationView, onText: Turn['onText']) {
  let seenId = first.entries.at(-1)?.id;
  let shown = 0;
  const show = (text: string) => {
    if (text.length > shown) onText(text.slice(shown));
    shown = Math.max(shown, text.length);
  };
  return async (call: WatchCall<ConversationView>) => {
    if (call.kind !== 'value') return;
    const { entries, docs } = call.value;
    for (const entry of entries.slice(entries.findLastIndex(({ id }) => id === seenId) + 1)) {
      seenId = entry.id;
      if (entry.kind !== 'pi.assistant') continue;
      show(textOf(entry.model![0]!));
      shown = 0;
    }
    const partial = (docs['pi.live'] as LiveState | undefined)?.generation?.message;
    if (partial) show(textOf(partial));
  };
}

const define = ({ name, description, parameters, readOnly, run }: BenchTool) =>
  defineTool({
    name,
    description,
    parameters,
    ...(readOnly && { replay: 'safe' }),
    execute: async (input) => ({ output: [{ type: 'text', text: await run(input) }] }),
  });

export async function open({ tools, dir, baseURL }: Setup): Promise<Runner> {
  // The models come from this package's own copy of pi-ai, but are typed by the other one.
  const models = (await piModels('@earendil-works/pi-durable', baseURL)).models as unknown as HarnessOptions['models'];
  const registry = createRegistry();
  registry.install(defineExtension({ name: 'bench', tools: tools.map(define) }));
  const harness = await Harness.open(await openNodeSqliteStorage(`${dir}/pi.db`), { models, registry }, context);
  const agent = { model: { provider: 'bench', modelId: 'scripted' }, instructions: INSTRUCTIONS };

  async function turn({ session, text, id, onText }: Turn) {
    // Only the root conversation can be found again without storing its id.
    const conversation = await (session === 'main'
      ? harness.root(context, { agent })
      : harness.createConversation({ ownership: { kind: 'ownerless' }, agent }, context));
    const watch = await conversation.watch(context);
    watch.start(follow(watch.value, onText));
    const submission = await conversation.submit({ type: 'input', content: text, requestId: id }, context);
    const settled = await submission.wait(context);
    if (settled.status !== 'done') throw new Error(JSON.stringify(settled));
    const answer = await conversation.commit((tx) => tx.entry(AssistantEntry, settled.answer!), context);
    await watch.stop();
    return textOf(answer!.model![0]!);
  }

  // Submitting a known requestId starts the scheduler and returns the unfinished submission.
  return { turn, recover: turn, close: () => harness.close(context) };
}
