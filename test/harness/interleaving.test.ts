import { setImmediate as tick } from 'node:timers/promises';
import * as fc from 'fast-check';
import { createHarness, memoryStore } from 'turnkeep';
import { fakeModel, providerError } from 'turnkeep/testing';
import { expect, test } from 'vitest';
import { call, spy } from '../support/kit.js';
import { logOf } from '../support/sessions.js';

const FAULTS = {
  busy: () => providerError(503, 'overloaded'),
  refused: () => providerError(400, 'bad request'),
  broken: (reply) => [...reply, providerError(500, 'stream broke')],
  cut: (reply) => [...reply, { finish: 'length' }],
  malformed: () => call('send', '{"n":'),
};
const KINDS = ['queue', 'queue', 'steer', 'interrupt', 'cancel', 'answer', 'answer', 'fault', 'crash'];
const move = fc.record({
  kind: fc.constantFrom(...KINDS),
  fault: fc.constantFrom(...Object.keys(FAULTS)),
  flag: fc.boolean(),
  commits: fc.integer({ min: 1, max: 6 }),
  ticks: fc.integer({ min: 0, max: 12 }),
});

/** One session on one disk, run by a process that can die at a chosen commit and is then replaced. */
function createWorld() {
  const disk = memoryStore();
  const world = { commits: [], faults: [], sent: [], crash: undefined };
  let calls = 0;
  world.model = fakeModel(({ prompt }) => {
    const names = prompt.at(-1).role === 'tool' ? [] : ['look', 'send', 'pay', 'pay'].slice(0, (calls % 4) + 1);
    const reply = ['Working.', ...names.map((name, index) => call(name, { n: ++calls }, `reused_${index}`))];
    return FAULTS[world.faults.shift()]?.(reply) ?? reply;
  });
  const write = () => spy('write', async ({ n }) => (world.sent.push(n), await tick(), 'done')).tool;
  world.options = {
    model: world.model,
    tools: { look: spy('read').tool, send: write(), pay: write() },
    permissions: { allow: ['send'] },
    retry: { baseDelayMs: 0 },
  };
  world.boot = () => {
    const process = { dead: false };
    const store = {
      ...disk,
      read: (...args) => disk.read(...args).then((page) => page && { ...page, record: { ...page.record, leaseMs: 0 } }),
      async append(key, commit) {
        const fatal = !process.dead && world.crash && --world.crash.commits === 0;
        const stored = !process.dead && (!fatal || world.crash.written) && (await disk.append(key, commit));
        if (stored) world.commits.push([key, commit]);
        if (fatal) process.dead = true;
        if (process.dead) throw new Error('the process is dead');
        return stored;
      },
    };
    process.harness = createHarness({ ...world.options, store });
    process.harness.on('warning', () => {});
    world.process = process;
  };
  /** Does `work`, and does it again in a new process if this one dies, as a host would. */
  world.attempt = async (work) => {
    for (;;) {
      try {
        if (world.process.dead) {
          await world.process.harness.close();
          world.boot();
          await world.process.harness.recover();
        }
        const result = await work(world.process.harness.session('s'));
        if (!world.process.dead) return result;
      } catch (error) {
        if (!world.process.dead) throw error;
      }
    }
  };
  world.boot();
  return world;
}

async function answerOne(session, approve) {
  const request = (await session.view()).pending.at(approve ? 0 : -1);
  if (!request) return;
  await session.respond(request.id, { approve }).catch((error) => {
    if (error.code !== 'request_settled') throw error;
  });
}

async function finish(session, id, options) {
  for (;;) {
    const receipt = await session.submit(id, options);
    expect(receipt.duplicate).toBe(true);
    const { status } = await receipt.result().catch((error) => {
      if (!['model_failed', 'crash_loop'].includes(error.code)) throw error;
      return { status: 'failed' };
    });
    if (status !== 'waiting') return status;
    await answerOne(session, true);
  }
}

async function observe(session, model) {
  const seen = { view: await session.view(), messages: await session.messages() };
  const before = model.requests.length;
  await session.run('probe');
  return { ...seen, request: model.requests[before].prompt };
}

async function checkMoves(moves) {
  const world = createWorld();
  const accepted = new Map();
  for (const [index, { kind, fault, flag, commits, ticks }] of moves.entries()) {
    if (kind === 'fault') world.faults.push(fault);
    else if (kind === 'crash') world.crash = { commits, written: flag };
    else if (kind === 'cancel') await world.attempt((session) => session.cancel());
    else if (kind === 'answer') await world.attempt((session) => answerOne(session, flag));
    else {
      const options = { id: `<input ${index}>`, whenBusy: kind };
      await world.attempt((session) => session.submit(options.id, options));
      accepted.set(options.id, options);
    }
    for (let n = 0; n < ticks; n++) await tick();
  }
  const statuses = new Map();
  for (const [id, options] of accepted) statuses.set(id, await world.attempt((s) => finish(s, id, options)));
  world.crash = undefined;
  world.faults.length = 0;
  const live = await world.attempt(async (session) => session);

  const transcript = JSON.stringify(await live.messages());
  for (const [id, status] of statuses)
    expect(status === 'completed' ? [1] : [0, 1], id).toContain(transcript.split(id).length - 1);
  expect(world.sent).toEqual([...new Set(world.sent)]);
  const [started, ended] = [await logOf(live, 'turn.started'), await logOf(live, 'turn.ended')];
  expect(ended.map(({ outcome }) => outcome.turnId)).toEqual(started.map(({ turnId }) => turnId));
  for (const [index, { prompt }] of world.model.requests.entries()) {
    const earlier = world.model.requests[index - 1]?.prompt ?? [];
    expect(prompt.slice(0, earlier.length)).toEqual(earlier);
  }

  const copy = memoryStore();
  for (const [key, commit] of world.commits) await copy.append(key, { ...commit, leaseMs: 0 });
  const reopened = createHarness({ ...world.options, store: copy });
  expect(await observe(reopened.session('s'), world.model)).toEqual(await observe(live, world.model));
  world.model.assertDone();
  await Promise.all([reopened.close(), world.process.harness.close()]);
}

test('any mix of commands, faults and crashes loses no input, repeats no side effect and reopens the same', () =>
  fc.assert(fc.asyncProperty(fc.array(move, { minLength: 4, maxLength: 24, size: 'max' }), checkMoves), {
    seed: 2,
    numRuns: 120,
  }));
