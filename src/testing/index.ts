/**
 * Test agents, tools and stores with no model service. Nothing here needs a particular test runner.
 * @packageDocumentation
 */

export { crashTest, type CrashReport, type CrashScenario } from './crash-test.js';
export {
  fakeModel,
  providerError,
  type FakeItem,
  type FakeModel,
  type FakeReply,
  type FakeRequest,
  type FakeScript,
} from './fake-model.js';
export { replayModel, type Recording, type ReplayModel, type ReplayOptions } from './replay-model.js';
export { storeConformance, type TestFunction } from './store-conformance.js';
export { testTool, type TestToolOptions, type TestToolResult } from './test-tool.js';
