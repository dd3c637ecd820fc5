/** The declarations that a script is checked against, and that a model is shown. */
export const SCRIPT_API = `interface Agent {
  /** T is a JSON type, written out at the call. Without it, the answer is text. Asks to one agent keep their order. */
  ask<T = string>(prompt: string): Promise<NoInfer<T>>;
}
/** The same name gives the same agent, which remembers its earlier asks. Different agents work in parallel. */
declare function agent(name: string, options?: { role?: string; instructions?: string; tools?: string[] }): Agent;
/** Calls a tool, and throws if the call fails or is denied. */
declare function tool<T = unknown>(name: string, input?: object): Promise<T>;
declare const args: any;`;

/**
 * Runs inside QuickJS before the script. It gives the script its API, and leaves the host two functions:
 * `__settle` hands over a result, and `__report` says what the script has asked for since, or how it ended.
 */
export const GUEST = `(function (main, args) {
  const { parse, stringify } = JSON;
  const waiting = new Map();
  let calls = [], count = 0, end;
  const call = (request) => new Promise((resolve, reject) => {
    calls.push({ ...parse(stringify(request)), id: ++count });
    waiting.set(count, { resolve, reject });
  });
  const forbidden = (what) => () => {
    const error = what + ' would differ when the run resumes, so a script cannot use it. Pass the value in args.';
    end = { error };
    throw new Error(error);
  };
  const [RealDate, clock] = [Date, forbidden('The clock')];
  RealDate.now = clock;
  globalThis.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
    apply: clock,
    construct: (target, given, newTarget) => (given.length ? Reflect.construct(target, given, newTarget) : clock()),
  });
  Math.random = forbidden('Math.random');
  for (const name of ['performance', 'WeakRef', 'FinalizationRegistry']) delete globalThis[name];
  Object.assign(globalThis, {
    args,
    agent: (name, options) => ({ ask: (prompt, schema) => call({ kind: 'ask', name, options, prompt, schema }) }),
    tool: (name, input) => call({ kind: 'tool', name, input }),
    __settle(text) {
      const { id, value, error } = parse(text);
      const { resolve, reject } = waiting.get(id);
      waiting.delete(id);
      if (error === undefined) resolve(value);
      else reject(new Error(error));
    },
    __report: () => stringify({ calls: calls.splice(0), end: end ?? (waiting.size ? undefined : { error: 'The script waits for something that can never happen.' }) }),
  });
  main()
    .then((value) => ({ value: value === undefined ? value : parse(stringify(value)) }))
    .catch((error) => ({ error: String(error?.message ?? error ?? 'out of memory') }))
    .then((result) => (end ??= result));
})`;
