import { createRequire } from 'node:module';
import { setImmediate as nextTick } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { importPeer, messageOf, type JsonObject } from '../../core.js';
import type { Engine } from '../engine.js';
import type { ScriptLimits, WorkflowApi } from '../types.js';
import { GUEST } from './prelude.js';

/**
 * QuickJS blocks its thread while it computes, so each run has its own. Its own memory limit doesn't hold, so the
 * WebAssembly memory is capped instead. The worker answers each message with one report.
 */
const WORKER = `
const { parentPort, workerData: { library, pages, boot } } = require('node:worker_threads');
const { newQuickJSWASMModuleFromVariant, newVariant, RELEASE_SYNC } = require(library);
const wasmMemory = new WebAssembly.Memory({ initial: 256, maximum: pages });
newQuickJSWASMModuleFromVariant(newVariant(RELEASE_SYNC, { wasmMemory })).then((quickjs) => {
  const runtime = quickjs.newRuntime();
  runtime.setMaxStackSize(256 * 1024);
  const vm = runtime.newContext();
  const call = (name, text = '') =>
    vm.getProp(vm.global, name).consume((fn) => vm.newString(text).consume((given) => vm.unwrapResult(vm.callFunction(fn, vm.undefined, given))));
  parentPort.on('message', (settlement) => {
    const began = performance.now();
    (settlement ? call('__settle', settlement) : vm.unwrapResult(vm.evalCode(boot))).dispose();
    vm.unwrapResult(runtime.executePendingJobs());
    parentPort.postMessage({ report: call('__report').consume(vm.getString), ms: performance.now() - began });
  });
  parentPort.postMessage({});
});`;

interface Report {
  calls: {
    id: number;
    kind: string;
    name: string;
    options?: JsonObject;
    prompt: string;
    schema?: JsonObject;
    input?: object;
  }[];
  end?: { value?: unknown; error?: string };
}

const PAGES_PER_MB = 16;

export const locateQuickJs = (): Promise<string> =>
  importPeer('quickjs-emscripten', async () => createRequire(import.meta.url).resolve('quickjs-emscripten'));

/** Runs a compiled script, which can reach nothing of the host but `api.agent`, `api.tool` and `api.args`. */
export async function runScript(
  code: string,
  api: WorkflowApi,
  engine: Engine,
  { cpuMs = 5000, memoryMb = 64, signal }: ScriptLimits & { signal: AbortSignal },
): Promise<unknown> {
  const boot = `${GUEST}(eval(${JSON.stringify(code)}), JSON.parse(${JSON.stringify(JSON.stringify({ args: api.args }))}).args)`;
  const workerData = { library: await locateQuickJs(), pages: memoryMb * PAGES_PER_MB, boot };
  signal.throwIfAborted();
  const worker = new Worker(WORKER, { eval: true, workerData, env: {}, execArgv: [], stdout: true, stderr: true });
  const { promise, resolve, reject } = Promise.withResolvers<unknown>();
  const fail = (message: string) =>
    reject(new Error(/out of memory/i.test(message) ? `The script used more than ${memoryMb} MB of memory.` : message));
  const tooSlow = () => fail(`The script computed for more than ${cpuMs} ms.`);
  let [usedMs, reacting] = [0, Promise.withResolvers<void>()];
  let watchdog: NodeJS.Timeout | undefined;

  function send(settlement: object | undefined): void {
    if (settlement) reacting = Promise.withResolvers();
    // A busy host must first get to read a report that has arrived.
    const sent = (watchdog = setTimeout(
      () => setImmediate(() => watchdog === sent && tooSlow()),
      cpuMs - usedMs + 100,
    ));
    worker.postMessage(settlement && JSON.stringify(settlement));
  }

  function perform({ id, kind, name, options, prompt, schema, input }: Report['calls'][number]): void {
    const result = kind === 'ask' ? api.agent(name, options).ask(prompt, schema!) : api.tool(name, input);
    result.then(
      (value) => send({ id, value }),
      (error: unknown) => send({ id, error: messageOf(error) }),
    );
  }

  worker.on('message', ({ report, ms = 0 }: { report?: string; ms?: number }) => {
    if (report === undefined) return send(undefined);
    watchdog = void clearTimeout(watchdog);
    try {
      const { calls, end } = JSON.parse(report) as Report;
      if (end) return end.error === undefined ? resolve(end.value) : fail(end.error);
      if ((usedMs += ms) > cpuMs) return tooSlow();
      calls.forEach(perform);
      reacting.resolve();
    } catch (error) {
      reject(error);
    }
  });
  worker.on('error', (error) => fail(`The script crashed: ${messageOf(error)}`));
  signal.addEventListener('abort', () => reject(signal.reason));
  engine.caughtUp = () =>
    nextTick()
      .then(() => reacting.promise)
      .then(() => nextTick());
  try {
    return await promise;
  } finally {
    clearTimeout(watchdog);
    void worker.terminate();
  }
}
