// A stdio server with the habits that break clients. It loads no SDK, so it starts fast and can send anything.
import { spawn } from 'node:child_process';
import { appendFileSync, existsSync, writeSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const { LOG, GATE, TOOLS } = process.env;
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const text = (value) => ({ content: [{ type: 'text', text: String(value) }] });
const log = (line) => LOG && appendFileSync(LOG, `${line}\n`);
const never = () => new Promise(() => {});
const questions = new Map();

function elicit(message) {
  const id = `q${questions.size}`;
  const requestedSchema = { type: 'object', properties: { name: { type: 'string' } }, required: ['name'] };
  send({ id, method: 'elicitation/create', params: { message, requestedSchema } });
  return new Promise((resolve) => questions.set(id, resolve));
}

const actions = {
  pid: () => text(process.pid),
  env: () => text(JSON.stringify(process.env)),
  fail: () => ({ ...text('no such ticket'), isError: true }),
  die: () => process.exit(1),
  hang: () => (log('hanging'), never()),
  ask: async ({ message = 'Name?' }) => text(JSON.stringify(await elicit(message))),
  noise: () => new Promise((resolve) => process.stderr.write('x'.repeat(2_000_000), () => resolve(text('written')))),
  fork: () => text(spawn(process.execPath, ['-e', 'setTimeout(() => {}, 60000)'], { stdio: 'ignore' }).pid),
  grow() {
    tools.push({ name: 'fresh' });
    send({ method: 'notifications/tools/list_changed' });
    return text('grown');
  },
};
const tools = [...Object.keys(actions).map((name) => ({ name })), ...JSON.parse(TOOLS ?? '[]')];

const methods = {
  async initialize({ protocolVersion, clientInfo }) {
    log(`${clientInfo.name} ${clientInfo.version}`);
    while (GATE && !existsSync(GATE)) await sleep(10);
    return {
      protocolVersion,
      capabilities: { tools: { listChanged: true } },
      serverInfo: { name: 'odd', version: '1' },
    };
  },
  'tools/list': ({ cursor = 0 }) => ({
    tools: tools.slice(+cursor, +cursor + 4),
    nextCursor: +cursor + 4 < tools.length ? String(+cursor + 4) : undefined,
  }),
  'tools/call': ({ name, arguments: input }) => actions[name]?.(input) ?? text(`ran ${name}`),
};

log('started');
writeSync(1, 'Listening on stdio\n');
createInterface(process.stdin)
  .on('close', () => process.exit())
  .on('line', async (line) => {
    const { id, method, params = {}, result } = JSON.parse(line);
    if (!method) questions.get(id)(result);
    else if (id === undefined) log(method);
    else send({ id, result: await methods[method](params) });
  });
