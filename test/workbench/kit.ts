import { fakeModel } from 'turnkeep/testing';
import { startWorkbench } from 'turnkeep/workbench';
import { open } from '../support/kit.ts';

/** A workbench on a harness that plays `script`. `read` gives the value of a read, or its error. */
export async function bench(script = [], options = {}, confine = (harness) => harness) {
  const harness = open({ model: fakeModel(script), ...options });
  const workbench = await startWorkbench(confine(harness));
  const { origin, hash } = new URL(workbench.url);
  const headers = { authorization: `Bearer ${hash.slice('#token='.length)}` };
  async function read(name, query = {}) {
    const response = await fetch(`${origin}/api/${name}?${new URLSearchParams(query)}`, { headers });
    const { value, error } = await response.json();
    return value ?? error;
  }
  return { harness, workbench, origin, headers, read };
}

/** Two agents in parallel, then a third. Each is asked its own name. */
export const FAN_IN = `await Promise.all([agent('left').ask('left'), agent('right').ask('right')]);
return agent('lead').ask('lead');`;
