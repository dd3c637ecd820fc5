/**
 * The frames of `session.watch()` and the function that folds them. It runs anywhere, browsers included.
 * @packageDocumentation
 */

export { HarnessError, type ErrorCode } from './common/harness-error.js';
export {
  applyFrame,
  placeFrame,
  type Change,
  type Frame,
  type Item,
  type ItemPage,
  type Projection,
  type Watched,
} from './session/frames.js';
