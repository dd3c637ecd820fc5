// The workbench on a small project that lives in memory. It needs no key.
import { createHarness } from 'turnkeep';
import { planning } from 'turnkeep/planning';
import { startWorkbench } from 'turnkeep/workbench';
import { workflows } from 'turnkeep/workflow';
import { memoryWorkspace, workspace } from 'turnkeep/workspace';
import { chooseModel } from '../shared/choose-model.ts';
import { files, script } from './script.ts';

const { model, label } = await chooseModel(script);
const harness = createHarness({
  name: 'demo',
  model,
  instructions: 'You maintain a small JavaScript library. Keep your changes small.',
  plugins: [workspace({ root: memoryWorkspace(files), shell: false, fetch: false }), planning(), workflows()],
  // Made-up prices, so that the scripted model has a cost to chart.
  modelInfo: ({ provider }) => (provider === 'fake' ? { window: 32_000, prices: { input: 3, output: 15 } } : undefined),
});
const { url } = await startWorkbench(harness);

await harness.session('tour').submit('What is in this project?');
await harness.session('review').submit('Review the library with a workflow');
await harness.session('fix').submit('Fix median(): it is wrong for [10, 9, 1]');
console.log(`Model: ${label}\nWorkbench: ${url}\nCtrl-C stops it.`);
