// Runs finished and cancelled turns under --expose-gc, and prints how many of their requests are still in memory.
import process from 'node:process';
import { setImmediate } from 'node:timers/promises';
import { createHarness } from 'turnkeep';
import { fakeModel } from 'turnkeep/testing';

const requests = [];
let onRequest;
const model = fakeModel(({ prompt, abortSignal, inputs }) => {
  model.requests.length = 0;
  requests.push(new WeakRef(prompt), new WeakRef(abortSignal));
  onRequest();
  return inputs.at(-1) === 'hang' ? { delayMs: 60_000 } : 'done';
});
const harness = createHarness({ model });
for (let n = 0; n < 400; n++) {
  const session = harness.session(`s${n % 4}`);
  const requested = new Promise((resolve) => (onRequest = resolve));
  const receipt = await session.submit(n % 3 ? 'hi' : 'hang');
  await requested;
  if (n % 3 === 0) await session.cancel();
  await receipt.result();
}
for (let n = 0; n < 3; n++) await setImmediate().then(() => globalThis.gc());
process.stdout.write(JSON.stringify({ seen: requests.length, kept: requests.filter((ref) => ref.deref()).length }));
await harness.close();
