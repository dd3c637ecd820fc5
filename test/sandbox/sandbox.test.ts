import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { sandbox } from 'turnkeep/sandbox';
import { sqliteStore } from 'turnkeep/sqlite';
import { workspace } from 'turnkeep/workspace';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { call, folder, play } from '../support/kit.js';

const shell = (command, rest = {}) => call('run_shell', { command, ...rest });
const confined = (root, options = {}, permissions = {}) => ({
  plugins: [workspace({ root, sandbox: sandbox(options) })],
  permissions: { mode: 'trust', ...permissions },
});

afterEach(() => void vi.unstubAllEnvs());

test('a command writes the workspace and its own temporary folder, and nothing else', async () => {
  const [root, outside, granted] = [folder(), folder(), folder()];
  const script = `echo "it's é!" > made; echo x > ${outside}/f; echo x > ${granted}/f; mktemp; exit 7`;
  const { results, harness } = await play(confined(root, { allowWrite: [granted] }), shell(script));
  await harness.close();
  expect(results[0]).toContain('Exit code 7');
  expect(readFileSync(join(root, 'made'), 'utf8')).toBe("it's é!\n");
  expect([root, outside, granted].map((path) => readdirSync(path))).toEqual([['made'], [], ['f']]);
  expect(existsSync(/^\/.*turnkeep-sandbox-\w+/m.exec(results[0])[0])).toBe(false);
});

test('the home folder is hidden, but for the workspace and allowRead', async () => {
  const home = folder({
    notes: 'HIDDEN',
    'tools/version': 'TOOL',
    'my [app]/.env': 'HIDDEN',
    'my [app]/run.sh': 'cat ~/notes .env ~/tools/version; touch made',
  });
  vi.stubEnv('HOME', home);
  const { results } = await play(confined(join(home, 'my [app]'), { allowRead: ['~/tools'] }), shell('bash run.sh'));
  expect(results[0]).toContain('TOOL');
  expect(results[0]).not.toContain('HIDDEN');
  expect(existsSync(join(home, 'my [app]/made'))).toBe(true);
});

test.each([
  ['trust mode', {}],
  ['ask mode', { mode: 'ask', allow: ['run_shell(bash run.sh)'] }],
])('a script can neither read nor change denied and sensitive files, in %s', async (_, permissions) => {
  const root = folder({
    '.gitignore': '.env\nprivate\n',
    '.env': 'HIDDEN',
    'private/a': 'HIDDEN',
    'src/[id].secret': 'HIDDEN',
    'src/review': 'HIDDEN',
    'src/open': 'OPEN',
    '.env.example': 'EXAMPLE',
    'run.sh': 'cat .env private/a src/* .env.example; echo x > .env; echo x > private/a; mv src moved; cat moved/*',
  });
  const rules = {
    ...permissions,
    allow: ['read_file(.env.example)', ...(permissions.allow ?? [])],
    ask: ['read_file(src/review)'],
    deny: ['read_file(private/**)', 'read_file(*.secret)'],
  };
  const { results } = await play(confined(root, {}, rules), shell('bash run.sh'), shell('bash run.sh'));
  expect(results[0]).toMatch(/OPEN.*EXAMPLE/s);
  expect(results.join()).not.toContain('HIDDEN');
  expect(['.env', 'private/a'].map((path) => readFileSync(join(root, path), 'utf8'))).toEqual(['HIDDEN', 'HIDDEN']);
});

test('approving a command opens the sensitive file that it names, and no other', async () => {
  const root = folder({ '.env': 'NAMED', 'a.pem': 'HIDDEN', 'run.sh': 'cat a.pem' });
  const { turn, session, model } = await play(confined(root), shell('cat .env; bash run.sh'));
  await (await session.respond(turn.pending[0].id, { approve: true })).result();
  const [result] = model.requests.at(-1).results;
  expect(result).toContain('NAMED');
  expect(result).not.toContain('HIDDEN');
});

test.each(['inside', 'outside'])("the agent's store is hidden %s the workspace", async (where) => {
  const root = folder({ 'run.sh': 'echo ran; head -c 6 "$STORE"' });
  const path = join(where === 'inside' ? root : folder(), 'agent.db');
  const plugins = [workspace({ root, sandbox: sandbox(), env: { STORE: path } })];
  const options = { plugins, store: sqliteStore(path), permissions: { mode: 'trust' } };
  const { results } = await play(options, shell('bash run.sh'));
  expect(results[0]).toMatch(/^ran/);
  expect(results[0]).not.toContain('SQLite');
  expect(readFileSync(path, 'latin1')).toMatch(/^SQLite/);
});

test("git commits, but its hooks and configuration can't be changed", async () => {
  const root = folder({
    'run.sh': `git add . && git -c user.name=test -c user.email=test@example.com commit -qm saved && git log --format=%s
      echo x > .git/hooks/pre-commit; git config core.pager changed`,
  });
  execFileSync('git', ['init', '-q'], { cwd: root });
  const { results } = await play(confined(root), shell('bash run.sh'));
  expect(results[0]).toMatch(/^saved$/m);
  expect(existsSync(join(root, '.git/hooks/pre-commit'))).toBe(false);
  expect(readFileSync(join(root, '.git/config'), 'utf8')).not.toContain('changed');
});

test.each([undefined, true])('with network: %s', async (network) => {
  const server = createServer((socket) => socket.end('REACHED')).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const root = folder({ 'run.sh': `echo ran; cat < /dev/tcp/127.0.0.1/${server.address().port}` });
  const { results } = await play(confined(root, { network }), shell('bash run.sh'));
  expect(results[0]).toMatch(/^ran/);
  expect(results[0].includes('REACHED')).toBe(!!network);
});

test('a time-out ends a confined command', async () => {
  const { results } = await play(confined(folder()), shell('sleep 60 & sleep 60', { timeoutMs: 200 }));
  expect(results[0]).toContain('timed out');
});

test.runIf(process.platform === 'linux')(
  'without its programs, nothing runs and the error says what to install',
  async () => {
    const root = folder();
    vi.stubEnv('PATH', folder());
    const { results } = await play(confined(root), shell('echo x > made'));
    expect(results[0]).toContain('apt-get install bubblewrap socat ripgrep');
    expect(readdirSync(root)).toEqual([]);
  },
);

test('bad options are refused by name', () => {
  expect(() => sandbox({ netwrok: true })).toThrow('Did you mean "network"?');
  expect(() => sandbox({ allowRead: ['tools'] })).toThrow('sandbox.allowRead[0] must be a path that is absolute');
});

test.each([[['run_shell', 'read_file(review)']], [['run_shell', 'read_*(review)']]])(
  'a file is hidden under the ask rules %j',
  async (ask) => {
    const root = folder({ review: 'HIDDEN', open: 'OPEN', 'run.sh': 'cat review open' });
    const { turn, session, model } = await play(confined(root, {}, { ask }), shell('bash run.sh'));
    await (await session.respond(turn.pending[0].id, { approve: true })).result();
    const [result] = model.requests.at(-1).results;
    expect(result).toContain('OPEN');
    expect(result).not.toContain('HIDDEN');
  },
);
