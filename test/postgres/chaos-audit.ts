import { createHarness } from 'turnkeep';
import { postgresStore } from 'turnkeep/postgres';
import { fakeModel } from 'turnkeep/testing';
import type { Message } from './chaos-worker.ts';

/** Holds the logs and the side effects that really happened against the messages that were sent. */
export async function audit(url: string, messages: Message[], effects: string[]) {
  const harness = createHarness({ model: fakeModel([]), store: postgresStore(url), runTurns: false });
  const facts = new Map(messages.map(({ id }) => [id, [] as string[]]));
  let takeOvers = 0;
  for (const sessionId of new Set(messages.map((message) => message.sessionId))) {
    let [turnId, leased] = ['', false];
    for await (const entry of harness.session(sessionId).entries()) {
      if (entry.type === 'lease.taken' && leased) takeOvers++;
      if (entry.type.startsWith('lease.')) leased = entry.type === 'lease.taken';
      else if (entry.type === 'input.accepted') facts.get(entry.id)!.push('accepted');
      else if (entry.type === 'turn.started') facts.get((turnId = entry.turnId))!.push('started');
      else if (entry.type === 'call.ended') facts.get(turnId)!.push(entry.status);
      else if (entry.type === 'turn.ended') facts.get(turnId)!.push(entry.outcome.status);
    }
  }
  await harness.close();

  const paid = Map.groupBy(effects, (id) => id);
  const stories = [...facts].map(([id, seen]) => `${id}: ${seen.join(' ')}, paid ${paid.get(id)?.length ?? 0}`);
  // A call that was in flight at a fault may or may not have had its effect, and says so.
  const problems = stories.filter(
    (story) => !/: accepted started (ok completed, paid 1|unknown completed, paid [01])$/.test(story),
  );
  if (!takeOvers) problems.push('No fault met a running turn, so this run shows nothing.');
  const unknown = stories.filter((story) => story.includes('unknown')).length;
  const summary = `${messages.length} turns, ${takeOvers} take-overs, ${effects.length} side effects, ${effects.length - paid.size} repeated, ${unknown} calls with an unknown outcome`;
  return { problems, summary };
}
