import type { FakeReply, FakeScript } from 'turnkeep/testing';

const runTests = { call: 'run_shell', input: { command: 'node --test' } };
const STEPS: FakeReply[] = [
  runTests,
  { call: 'grep', input: { pattern: 'function median' } },
  { call: 'read_file', input: { path: 'median.js' } },
  { call: 'edit_file', input: { path: 'median.js', oldText: 'toSorted()', newText: 'toSorted((a, b) => a - b)' } },
  runTests,
];

/** What the stand-in model does. The tools that it calls are real. */
export const script: FakeScript = ({ step, results }) =>
  STEPS[step] ??
  (results.at(-1)?.includes('fail 0')
    ? 'median() sorted its numbers as text. It now compares them as numbers.'
    : `The tests still fail:\n${results.at(-1)}`);
