import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

const program = (missing) => `
import { registerHooks } from 'node:module';
import Module from 'node:module';
const refuse = (name) => {
  if (name === '${missing}') throw Object.assign(new Error('Not found'), { code: 'MODULE_NOT_FOUND' });
};
registerHooks({ resolve: (name, context, next) => refuse(name) ?? next(name, context) });
const resolve = Module._resolveFilename;
Module._resolveFilename = (name, ...rest) => refuse(name) ?? resolve.call(Module, name, ...rest);

const { createHarness, createWorkflowRunner } = await import('turnkeep');
const { fakeModel } = await import('turnkeep/testing');
const runner = createWorkflowRunner(createHarness({ model: fakeModel(['answer']) }));
const run = await runner.start({ name: 'own', run: ({ agent }) => agent('a').ask('x') });
console.log((await run.result()).value);
await runner.start('return 1;').catch(({ code, message }) => console.log(code, message));`;

test.each(['@typescript/typescript6', 'quickjs-emscripten'])(
  'without %s, a defined workflow runs and a script says what to install',
  async (missing) => {
    const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program(missing)]);
    expect(stdout).toMatch(new RegExp(`^answer\nmissing_package .*npm install ${missing}\n$`));
  },
);
