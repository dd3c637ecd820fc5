import { execFile, spawn } from 'node:child_process';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { LLMock } from '@copilotkit/aimock';
import { expect, onTestFinished } from 'vitest';
import { folder } from '../support/kit.js';

const CLI = join(import.meta.dirname, '../../dist/cli.js');

export const calls = (...list) => ({
  toolCalls: list.map(([name, input]) => ({ name, arguments: JSON.stringify(input) })),
});

/**
 * A project folder, a state folder and a server that speaks Anthropic's API. The server gives the reply whose index
 * is the number of replies so far. A reply is text, a response, or a response with its options.
 */
export async function project(replies = [], files = {}) {
  const server = new LLMock({ port: 0, chunkSize: 3 });
  replies.forEach((reply, step) => {
    const predicate = ({ messages }) => messages.filter(({ role }) => role === 'assistant').length === step;
    server.on({ predicate }, ...[typeof reply === 'string' ? { content: reply } : reply].flat());
  });
  const url = await server.start();
  onTestFinished(() => server.stop());
  const cwd = folder(files);
  const env = {
    ...{ PATH: process.env.PATH, TERM: 'xterm-256color', USER: 'tester', TURNKEEP_HOME: folder() },
    ...{ ANTHROPIC_API_KEY: 'test', ANTHROPIC_BASE_URL: `${url}/v1` },
  };

  function start(args, { stdin = '', env: more = {} } = {}) {
    const { promise, resolve } = Promise.withResolvers();
    const child = execFile(process.execPath, [CLI, ...args], { cwd, env: { ...env, ...more } }, (_, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr }),
    );
    onTestFinished(() => void child.kill('SIGKILL'));
    child.stdin.end(stdin);
    return Object.assign(promise, { child });
  }

  /** Runs the command in a pseudo-terminal, which util-linux's `script` provides. */
  function terminal(args = '') {
    const command = `stty cols 100 rows 40; exec "${process.execPath}" "${CLI}" ${args}`;
    const child = spawn('script', ['-qefc', command, '/dev/null'], { cwd, env });
    onTestFinished(() => void child.kill('SIGKILL'));
    let [raw, seen] = ['', 0];
    child.stdout.setEncoding('utf8').on('data', (data) => (raw += data));
    const text = () => stripVTControlCharacters(raw).replaceAll('\r\n', '\n');
    return {
      raw: () => raw,
      exited: new Promise((resolve) => child.on('close', resolve)),
      /** Waits for each text in turn, after all that was waited for before. */
      async see(...texts) {
        for (const wanted of texts) {
          await expect.poll(() => text().slice(seen), { timeout: 25_000, interval: 10 }).toContain(wanted);
          seen = text().indexOf(wanted, seen) + wanted.length;
        }
      },
      type: (keys) => child.stdin.write(keys),
    };
  }

  const requests = () => server.getRequests().map(({ body }) => JSON.stringify(body.messages));
  return { cwd, env, url, run: start, terminal, requests };
}
