import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { createClient } from 'turnkeep/client';
import { expect, onTestFinished, test } from 'vitest';

test('the demo needs no key, and its scenes end well once approved', async () => {
  const file = join(import.meta.dirname, '../../examples/workbench/main.ts');
  const demo = spawn(process.execPath, [file], { env: {}, stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void demo.kill());
  let link;
  for await (const line of createInterface(demo.stdout)) if ((link = /(http:\S+)#token=(\S+)/.exec(line))) break;
  const client = createClient({ url: `${link[1]}api/agent`, headers: { authorization: `Bearer ${link[2]}` } });
  onTestFinished(() => client.close());

  async function approve(id) {
    const session = client.session(id);
    const [request] = (await session.result((await session.view()).turnId)).pending;
    return (await (await session.respond(request.id, { approve: true })).result()).text;
  }
  expect(await Promise.all(['fix', 'review'].map(approve))).toEqual([
    expect.stringContaining('Fixed.'),
    expect.stringContaining('One finding'),
  ]);
}, 60_000);
