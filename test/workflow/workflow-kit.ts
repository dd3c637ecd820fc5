import { createWorkflowRunner } from 'turnkeep';
import { fakeModel } from 'turnkeep/testing';
import { defineWorkflow } from 'turnkeep/workflow';
import { call, open } from '../support/kit.js';

export const echo = ({ inputs }) => `re: ${inputs.at(-1)}`;
export const submit = (result) => call('submit_result', { result });
export const flow = (run, rest = {}) => defineWorkflow({ name: 'test', run, ...rest });
export const never = () => new Promise(() => {});

/** A runner on a new harness. `run` starts a workflow, a script or a bare function as the run "r", and awaits it. */
export function setup(reply = echo, options = {}, runnerOptions = {}) {
  const model = fakeModel(reply);
  const harness = open({ model, ...options });
  const runner = createWorkflowRunner(harness, runnerOptions);
  const start = (source, given = {}) =>
    runner.start(typeof source === 'function' ? flow(source) : source, { id: 'r', ...given });
  const run = async (source, given = {}) => (await start(source, given)).result();
  const prompts = () => model.requests.map(({ inputs }) => inputs.at(-1));
  return { model, harness, runner, start, run, prompts };
}
