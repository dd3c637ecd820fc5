import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

/** Suites that need more than Node, or take minutes. Each is a folder of `test`, with its own npm script. */
const APART = ['browser', 'postgres', 'package'];

export default defineConfig({
  // Tests import the package by name, and get its source. The processes that they start get `dist`.
  resolve: { tsconfigPaths: true },
  test: {
    testTimeout: 30_000,
    // Files share a worker's modules, which nearly halves the run. So no test mocks a module, and each undoes its stubs.
    isolate: false,
    // By default a core is left free, which is half of a small machine. These tests mostly wait for other processes.
    maxWorkers: availableParallelism() + 1,
    projects: [
      {
        extends: true,
        test: {
          name: 'main',
          include: ['test/**/*.test.ts', 'examples/**/*.test.ts'],
          exclude: APART.map((name) => `test/${name}/**`),
        },
      },
      ...APART.map((name) => ({ extends: true as const, test: { name, include: [`test/${name}/*.test.ts`] } })),
    ],
  },
});
