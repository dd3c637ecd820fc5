import type { FakeItem, FakeRequest, FakeScript } from 'turnkeep/testing';

const BROKEN = `  const sorted = values.sort();
  const middle = Math.floor(sorted.length / 2);
  return sorted[middle];
`;
const FIXED = `  const sorted = values.toSorted((a, b) => a - b);
  const middle = Math.floor(sorted.length / 2);
  if (sorted.length % 2) return sorted[middle];
  return (sorted[middle - 1] + sorted[middle]) / 2;
`;

export const files = {
  'src/median.js': `export function median(values) {\n${BROKEN}}\n`,
  'src/mean.js': 'export const mean = (values) => values.reduce((a, b) => a + b) / values.length;\n',
};

const WORKFLOW = `const code = await tool<string>('read_file', { path: 'src/mean.js' });
const findings = await Promise.all([
  agent('correctness').ask('Find wrong results in: ' + code),
  agent('performance').ask('Find slow paths in: ' + code),
  agent('naming').ask('Find unclear names in: ' + code),
]);
return agent('lead').ask('Rank these findings: ' + findings.join(' '));`;

const call = (name: string, input: object): FakeItem => ({ call: name, input });
const read = (path: string) => call('read_file', { path });
const todos = (done: number) =>
  call('todo_write', {
    todos: ['Find the cause', 'Sort by value, on a copy', 'Explain the change'].map((content, place) => ({
      content,
      status: place < done ? 'completed' : place === done ? 'in_progress' : 'pending',
    })),
  });

/** The replies of each scene, by the words that start it. Each gets the last tool result. */
const SCENES: [RegExp, (result: string) => FakeItem[][]][] = [
  [/^Find wrong/, () => [[{ delayMs: 2500 }, 'mean([]) throws.']]],
  [/^Find (slow|unclear)/, () => [[{ delayMs: 1000 }, 'Nothing to report.']]],
  [/^Rank these/, () => [[{ delayMs: 1000 }, 'One finding: mean([]) throws, as reduce() has no first value.']]],
  [
    /\bfix\b/i,
    (result) => [
      [{ reasoning: 'A wrong median of numbers often comes from the sort.' }, read('src/median.js')],
      [
        '`sort()` compares **as text**, so 10 comes before 9. It also reorders the caller’s array, and lists of even length have no single middle.',
        todos(1),
      ],
      [call('edit_file', { path: 'src/median.js', oldText: BROKEN, newText: FIXED })],
      [todos(result.startsWith('Edited') ? 3 : 1)],
      [
        result.includes(' 0 of')
          ? 'Fixed.\n\n| Input | Before | Now |\n| - | - | - |\n| `[10, 9, 1]` | 10 | 9 |\n| `[1, 2, 3, 4]` | 3 | 2.5 |'
          : 'The file stays as it is.',
      ],
    ],
  ],
  [/review/i, (result) => [['Three reviewers, then a lead.', call('run_workflow', { script: WORKFLOW })], [result]]],
  [
    /\bask\b/i,
    (result) => [
      [call('ask_user', { question: 'What should mean([]) give?', options: ['NaN', 'An error'] })],
      [result],
    ],
  ],
  [
    /project/i,
    () => [
      [call('list_dir', { path: 'src' }), read('README.md')],
      [read('src/mean.js'), read('src/median.js')],
      ['Two functions, and no README:\n\n- `mean(values)`\n- `median(values)`, whose sort looks wrong'],
    ],
  ],
];

/** The next reply in the scene that the latest input started. */
function sceneOf({ prompt, results }: FakeRequest): FakeItem[] {
  const start = prompt.findLastIndex(({ role }) => role === 'user');
  const input = prompt[start]!.content as { text?: string }[];
  const scene = SCENES.find(([words]) => input.some(({ text = '' }) => words.test(text)))?.[1];
  const step = prompt.slice(start).filter(({ role }) => role === 'assistant').length;
  return scene?.(results.at(-1) ?? '')[step] ?? ['I follow a script. Try **fix**, **review**, **ask** or **project**.'];
}

/** Plays every agent when no real model is set. Like a provider, it takes time, and caches what it has seen. */
export const script: FakeScript = (request) => {
  const reply = sceneOf(request);
  const inputTokens = Math.round(JSON.stringify([request.prompt, request.tools]).length / 4);
  const cachedTokens = request.step ? Math.round(inputTokens * 0.9) : 0;
  return [{ delayMs: 300 }, ...reply, { finish: 'stop', inputTokens, cachedTokens }];
};
