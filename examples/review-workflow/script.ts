import type { FakeScript } from 'turnkeep/testing';

const submit = (result: unknown) => ({ call: 'submit_result', input: { result } });

/** Plays all three agents when no real model is set. As the lead, it ranks by line. */
export const script: FakeScript = ({ instructions, inputs }) => {
  if (instructions.includes('security')) return submit([{ line: 2, problem: 'The name allows SQL injection.' }]);
  if (instructions.includes('performance')) return submit([{ line: 3, problem: 'It makes one query per user.' }]);
  const found = JSON.parse(inputs[0]!.split('\n')[1]!) as { line: number }[];
  return submit(found.toSorted((a, b) => a.line - b.line));
};
